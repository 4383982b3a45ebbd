import { describe, expect, test } from 'vitest';
import { FleetgateError } from '../../../../shared/platform/errors/fleetgate-error.ts';
import { RequestContext } from '../../../../shared/platform/http/request-context.ts';
import { createFakeServices } from './fake-services.ts';

const ALICE = { issuer: 'corp', username: 'alice' };
const BOB = { issuer: 'partner', username: 'bob' };
const DEFAULT_EVENT = { action: 'secret.read', outcome: 'allowed', requestId: 'request-1' };

function createTestContext() {
  const fakes = createFakeServices();
  return { ...fakes, context: new RequestContext(fakes.services, 'request-1', 'secret.read') };
}

describe('audit records', () => {
  test("the request's record has its id, action and caller, and the latest value of each field", () => {
    const { context, auditEvents } = createTestContext();
    context.caller = ALICE;
    context.addAuditFields({ store: 'vault', key: 'first' });
    context.addAuditFields({ cluster: 'prod' });
    expect(auditEvents).toEqual([]);

    context.auditRequest({ key: 'second' });
    expect(auditEvents).toEqual([
      { ...DEFAULT_EVENT, issuer: 'corp', principal: 'alice', store: 'vault', cluster: 'prod', key: 'second' },
    ]);
  });

  test("an operation's record does not have the fields that were added to the request's", () => {
    const { context, auditEvents } = createTestContext();
    context.addAuditFields({ store: 'vault' });
    context.auditOperation({ action: 'create', reference: 'grants/a' });
    expect(auditEvents).toEqual([{ ...DEFAULT_EVENT, action: 'create', reference: 'grants/a' }]);
  });

  test.each([
    { code: 'Forbidden', outcome: 'denied' },
    { code: 'TooManyRequests', outcome: 'denied' },
    { code: 'Internal', outcome: 'error' },
    { code: 'Unavailable', outcome: 'error' },
  ])('a failure with code $code has outcome $outcome, and the added fields', ({ code, outcome }) => {
    const { context, auditEvents } = createTestContext();
    context.addAuditFields({ store: 'vault', outcome: 'allowed' });
    context.auditFailure(new FleetgateError(code, 'failed'), { key: 'a' });
    expect(auditEvents).toEqual([{ ...DEFAULT_EVENT, store: 'vault', key: 'a', outcome, reason: code }]);
  });

  test.each([
    { caller: undefined, expected: BOB },
    { caller: ALICE, expected: ALICE },
  ])("a failure's record names the error's caller only if the request has none (%#)", ({ caller, expected }) => {
    const { context, auditEvents } = createTestContext();
    context.caller = caller;
    context.auditFailure(new FleetgateError('Unauthorized', 'failed', { caller: BOB }));
    expect(auditEvents).toMatchObject([{ issuer: expected.issuer, principal: expected.username }]);
  });

  test("flushAudit rejects with the audit log's error", async () => {
    const { context, services } = createTestContext();
    services.audit.flush = () => Promise.reject(new Error('the disk is full'));
    await expect(context.flushAudit()).rejects.toThrow('the disk is full');
  });
});

describe('metrics', () => {
  test.each([
    { status: 200, Denials: 0, Faults: 0 },
    { status: 401, Denials: 1, Faults: 0 },
    { status: 403, Denials: 1, Faults: 0 },
    { status: 404, Denials: 0, Faults: 0 },
    { status: 500, Denials: 0, Faults: 1 },
  ])('a response with status $status counts $Denials denials and $Faults faults', ({ status, ...expected }) => {
    const { context, services, metrics } = createTestContext();
    services.clock.advanceTime(25);
    context.countResponse(status);
    expect(metrics).toEqual([{ Requests: 1, Latency: 25, ...expected }]);
  });

  test('a stream is counted without a latency', () => {
    const { context, metrics } = createTestContext();
    context.recordStreamMetrics({ isDenial: true, isFault: false });
    expect(metrics).toEqual([{ Requests: 1, Denials: 1, Faults: 0 }]);
  });

  test('are optional', () => {
    const { context, services } = createTestContext();
    services.writeMetrics = undefined;
    expect(() => context.countResponse(200)).not.toThrow();
    expect(() => context.recordStreamMetrics({ isDenial: false, isFault: false })).not.toThrow();
  });
});
