import { Hono } from 'hono';
import { afterEach, expect, test, vi } from 'vitest';
import { FleetgateError } from '../../../../shared/platform/errors/fleetgate-error.ts';
import { createRequestHandler } from '../../../../shared/platform/http/request-handler.ts';
import { createFakeServices } from './fake-services.ts';

const TRANSPORT = { getRequestId: () => 'request-1', getCertificate: () => undefined };

/** Serves `handleRequest` as an app's only route. `sendRequest` calls the app in-process. */
function createTestApp(handleRequest, options = {}) {
  const fakes = createFakeServices();
  const services = { ...fakes.services, transport: TRANSPORT };
  const app = new Hono().get('/', createRequestHandler(services, { action: 'review', ...options }, handleRequest));
  return { ...fakes, sendRequest: () => app.request('/') };
}

const createFailingApp = (error, options?) => createTestApp(() => Promise.reject(error), options);

afterEach(() => {
  vi.restoreAllMocks();
});

test('returns and counts the response of a route, and leaves the audit of a success to the route', async () => {
  const { sendRequest, services, auditEvents, metrics } = createTestApp(async (c, context) => {
    await services.clock.sleep(25);
    return c.text(context.id, 201);
  });
  const response = await sendRequest();
  expect(response.status).toBe(201);
  expect(await response.text()).toBe('request-1');
  expect(metrics).toEqual([{ Requests: 1, Denials: 0, Faults: 0, Latency: 25 }]);
  expect(auditEvents).toEqual([]);
});

test("renders, audits and counts a route's error", async () => {
  const { sendRequest, auditEvents, metrics } = createTestApp((_c, context) => {
    context.caller = { issuer: 'corp', username: 'alice' };
    context.addAuditFields({ cluster: 'prod' });
    throw new FleetgateError('Forbidden', 'alice has no grant', { reason: 'no-grant' });
  });
  const response = await sendRequest();

  expect(response.status).toBe(403);
  expect(await response.json()).toEqual({ code: 'Forbidden', reason: 'no-grant', message: 'alice has no grant' });
  expect(Object.fromEntries(response.headers)).toEqual({
    'content-type': 'application/json',
    'cache-control': 'no-store',
    'x-request-id': 'request-1',
  });
  expect(auditEvents).toEqual([
    {
      action: 'review',
      outcome: 'denied',
      requestId: 'request-1',
      issuer: 'corp',
      principal: 'alice',
      cluster: 'prod',
      reason: 'no-grant',
    },
  ]);
  expect(metrics).toEqual([{ Requests: 1, Denials: 1, Faults: 0, Latency: 0 }]);
});

test("the response has only the error's reason, and the audit record has its auditReason", async () => {
  const error = new FleetgateError('Forbidden', 'denied', { reason: 'not-allowed', auditReason: 'unknown-store' });
  const { sendRequest, auditEvents } = createFailingApp(error);
  expect(await (await sendRequest()).json()).toEqual({ code: 'Forbidden', reason: 'not-allowed', message: 'denied' });
  expect(auditEvents).toMatchObject([{ reason: 'unknown-store' }]);
});

test('an unexpected error is a 500 whose details go only to the log', async () => {
  const logError = vi.spyOn(console, 'error').mockImplementation(() => {});
  const error = new TypeError('internal detail');
  const { sendRequest, auditEvents, metrics } = createFailingApp(error);
  const response = await sendRequest();

  expect(response.status).toBe(500);
  expect(await response.json()).toEqual({
    code: 'Internal',
    reason: 'Internal',
    message: 'the hub failed; its log has request request-1',
  });
  expect(logError).toHaveBeenCalledExactlyOnceWith('request request-1 failed:', error);
  expect(auditEvents).toEqual([{ action: 'review', outcome: 'error', requestId: 'request-1', reason: 'Internal' }]);
  expect(metrics).toMatchObject([{ Denials: 0, Faults: 1 }]);
});

test('a failure that shouldAuditFailure excludes is counted but not audited', async () => {
  const { sendRequest, auditEvents, metrics } = createFailingApp(new FleetgateError('NotFound', 'absent'), {
    shouldAuditFailure: (error) => error.code !== 'NotFound',
  });
  expect((await sendRequest()).status).toBe(404);
  expect(auditEvents).toEqual([]);
  expect(metrics).toHaveLength(1);
});

test('buildErrorBody replaces the body, and buildErrorHeaders adds to the headers', async () => {
  const { sendRequest } = createFailingApp(new FleetgateError('Unauthorized', 'no token'), {
    buildErrorBody: (error) => ({ error: error.message }),
    buildErrorHeaders: (_error, c) => ({ 'www-authenticate': `Bearer realm="${c.req.path}"` }),
  });
  const response = await sendRequest();
  expect(await response.json()).toEqual({ error: 'no token' });
  expect(response.headers.get('www-authenticate')).toBe('Bearer realm="/"');
  expect(response.headers.get('x-request-id')).toBe('request-1');
});

test('by default each request has a new id, which the client cannot choose', async () => {
  const { services } = createFakeServices();
  const handleRequest = createRequestHandler(services, { action: 'review' }, (c, context) => c.text(context.id));
  const app = new Hono().get('/', handleRequest);
  const getRequestId = async () => (await app.request('/', { headers: { 'x-request-id': 'chosen' } })).text();
  const firstId = await getRequestId();
  expect(firstId).toMatch(/^[\da-f-]{36}$/);
  expect(await getRequestId()).not.toBe(firstId);
});
