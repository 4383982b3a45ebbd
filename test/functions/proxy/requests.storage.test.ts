import { once } from 'node:events';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { findFreePort } from '../../lab/servers.ts';
import { advanceMinutes, formatTimeFromNow } from '../../shared/domain/grants/grant-table.ts';
import { PODS_PATH, PROXY_TOKEN, startProxyLab } from './proxy-lab.ts';

let lab;
let token;

beforeAll(async () => {
  lab = await startProxyLab();
  ({ token } = await lab.addViewer('alice'));
});
afterAll(() => lab.stop());

/** Returns the body of the response, which by default is the request as it reached the cluster. */
async function fetchBody(path, options = {}) {
  const { body } = await lab.sendRequest(path, { token, ...options });
  return body;
}

/** Asserts that the proxy rejects a request without forwarding it, and returns the Status. */
async function expectRejection(path, options = {}) {
  const countBefore = lab.upstreamRequests.length;
  const { status, body } = await lab.sendRequest(path, { token, ...options });
  expect(lab.upstreamRequests.length).toBe(countBefore);
  expect(body).toMatchObject({ kind: 'Status', code: status });
  return body;
}

describe('identity', () => {
  test("a user is impersonated with their own name and their grants' groups, never their token's groups", async () => {
    const { headers } = await fetchBody(PODS_PATH, { token: await lab.issuer.signToken({ groups: ['admins'] }) });
    expect(headers).toMatchObject({
      authorization: [`Bearer ${PROXY_TOKEN}`],
      'impersonate-user': ['fleetgate:user:corp:alice'],
      'impersonate-uid': ['corp:alice'],
      'impersonate-group': ['fleetgate:tier:viewer:payments'],
    });
  });

  test('a member of a granted group is identified by the uid', async () => {
    await lab.saveGrant({ subject: { issuer: 'corp', group: 'oncall' }, tier: 'debugger' });
    const { headers } = await fetchBody(PODS_PATH, {
      token: await lab.issuer.signToken({ sub: 'bob', groups: ['oncall'] }),
    });
    expect(headers).toMatchObject({ 'impersonate-user': ['fleetgate:group-member'], 'impersonate-uid': ['corp:bob'] });
    const nonMemberToken = await lab.issuer.signToken({ sub: 'bob', groups: ['other'] });
    expect(await expectRejection(PODS_PATH, { token: nonMemberToken })).toMatchObject({ code: 403 });
  });

  test.each([
    ['José 李', 'corp:José 李'],
    ['alice ', 'corp:alice%20'],
    ['alice%20', 'corp:alice%2520'],
  ])('the name %j is encoded as the distinct uid %j', async (name, uid) => {
    const { token } = await lab.addViewer(name);
    const { headers } = await fetchBody(PODS_PATH, { token, body: 'with a body' });
    expect(Buffer.from(headers['impersonate-uid'][0], 'latin1').toString()).toBe(uid);
  });

  test('the group of an expired grant is dropped without a sync run', async () => {
    const { token } = await lab.addViewer('carol');
    await lab.saveGrant({
      subject: { issuer: 'corp', user: 'carol' },
      tier: 'admin',
      expiresAt: formatTimeFromNow(60_000),
    });
    const fetchGroups = async () => (await fetchBody(PODS_PATH, { token })).headers['impersonate-group'];
    expect(await fetchGroups()).toEqual(['fleetgate:tier:admin:payments', 'fleetgate:tier:viewer:payments']);
    advanceMinutes(1);
    expect(await fetchGroups()).toEqual(['fleetgate:tier:viewer:payments']);
  });

  test('a missing token, and a token for a review audience, get 401', async () => {
    expect(await expectRejection(PODS_PATH, { token: undefined })).toMatchObject({ code: 401 });
    expect(
      await expectRejection(PODS_PATH, { token: await lab.issuer.signToken({ aud: 'kubernetes' }) }),
    ).toMatchObject({
      code: 401,
    });
  });

  test('a cluster without a grant is indistinguishable from one that does not exist', async () => {
    await lab.addCluster('other');
    const other = await expectRejection('/clusters/other/api');
    const absent = await expectRejection('/clusters/absent/api');
    expect(other).toEqual({ ...absent, code: 403, message: absent.message.replace('absent', 'other') });
  });

  test('a grant does not apply to a new registration, or in a mode without grants', async () => {
    await lab.addCluster('recreated');
    const { token } = await lab.addViewer('dave', 'recreated');
    expect((await lab.sendRequest('/clusters/recreated/api', { token })).status).toBe(200);
    await lab.addCluster('recreated', { uid: 'new' });
    expect(await expectRejection('/clusters/recreated/api', { token })).toMatchObject({ code: 403 });
    await lab.addCluster('recreated', { mode: 'scan' });
    expect(await expectRejection('/clusters/recreated/api', { token })).toMatchObject({ code: 403 });
  });
});

describe('headers', () => {
  test.each(['Impersonate-User', 'impersonate-group', 'IMPERSONATE-UID', 'iMpersonate-Extra-scopes'])(
    '%s gets 400',
    async (name) =>
      expect(await expectRejection(PODS_PATH, { headers: { [name]: 'system:masters' } })).toMatchObject({ code: 400 }),
  );

  test('Connection cannot strip the identity', async () => {
    const { headers } = await fetchBody(PODS_PATH, { headers: { connection: 'Impersonate-User, Impersonate-Group' } });
    expect(headers).toMatchObject({ connection: ['keep-alive'], 'impersonate-user': ['fleetgate:user:corp:alice'] });
  });

  test("the caller's credentials and identity headers are not forwarded", async () => {
    const headers = {
      'sec-websocket-protocol': 'base64url.bearer.authorization.k8s.io.c2VjcmV0, v5.channel.k8s.io',
      'x-remote-user': 'secret',
      'x-remote-extra-scopes': 'secret',
      'x-forwarded-for': 'secret',
      'x-real-ip': 'secret',
      forwarded: 'for=secret',
      cookie: 'session=secret',
      'proxy-authorization': 'secret',
      'audit-id': 'secret',
      accept: 'application/json;as=Table',
    };
    const forwardedHeaders = (await fetchBody(PODS_PATH, { headers })).headers;
    expect(JSON.stringify(forwardedHeaders)).not.toMatch(new RegExp(`secret|c2VjcmV0|${token}`));
    expect(forwardedHeaders).toMatchObject({
      'sec-websocket-protocol': ['v5.channel.k8s.io'],
      accept: [headers.accept],
    });
  });

  test("a cluster's warnings are relayed, and its cookies are not", async () => {
    lab.stubNextResponse((_, response) =>
      response.writeHead(200, { warning: ['299 - "a"', '299 - "b"'], 'set-cookie': 'a=b' }).end(),
    );
    const { headers } = await lab.sendRequest(PODS_PATH, { token });
    expect(headers.warning).toBe('299 - "a", 299 - "b"');
    expect(headers['set-cookie']).toBeUndefined();
  });

  test('only the first value of a repeated single-value header is relayed', async () => {
    lab.stubNextResponse((_, response) => response.writeHead(200, ['etag', '"a"', 'etag', '"b"']).end());
    const [response] = await once(lab.openRequest(PODS_PATH, token).end(), 'response');
    expect(response.resume().headersDistinct.etag).toEqual(['"a"']);
  });
});

describe('paths', () => {
  test.each([
    '/clusters/prod/../other/api',
    '/clusters/prod/%2e%2e/other/api',
    '/clusters/prod/.%2E/other/api',
    '/clusters/prod/api%2f..%2f..%2fother',
    '/clusters/prod/%252e%252e/other',
    '/clusters/prod/..\\other',
    '/clusters/prod/..;/other',
    '/clusters/prod/api/..',
    '/clusters/prod/api#/../x',
  ])('%s reaches no cluster', async (path) => expect(await expectRejection(path)).toMatchObject({ code: 400 }));

  test.each(['/', '/api/v1/pods', '/clusters/', '/clusters/pr%6fd/api', '/clusters/prod%2f..%2fother/api'])(
    '%s is not a route',
    async (path) => expect(await expectRejection(path)).toMatchObject({ code: 404 }),
  );

  test.each([
    '/apis/rbac.authorization.k8s.io/v1/clusterroles/system:view',
    '/apis/rbac.authorization.k8s.io/v1/clusterroles/system%3Aview',
    '/api/v1/configmaps/a..b?labelSelector=a+in+%28..%2F%29&x=/../',
    '/api/v1/configmaps/..data',
  ])('%s is forwarded as written', async (path) => expect((await fetchBody(`/clusters/prod${path}`)).url).toBe(path));

  test('a request for the broker never gets 404', async () => {
    const status = await expectRejection('/secretstore/vault/secrets/db', {
      headers: { 'x-workload-token': 'a' },
      body: {},
    });
    expect(status).toMatchObject({ code: 400 });
  });

  test("a server's base path is added to requests, and removed from redirects", async () => {
    await lab.addCluster('gated', { server: `${lab.upstream.url}/k8s/c-1/` });
    const { token } = await lab.addViewer('alice', 'gated');
    expect((await fetchBody('/clusters/gated/api', { token })).url).toBe('/k8s/c-1/api');
    lab.stubNextResponse((_, response) => response.writeHead(301, { location: '/k8s/c-1/openapi/v3?hash=1' }).end());
    const { headers } = await lab.sendRequest('/clusters/gated/openapi/v3', { token });
    expect(headers.location).toBe('/clusters/gated/openapi/v3?hash=1');
  });
});

describe('bodies', () => {
  test.each(['POST', 'PUT', 'PATCH', 'DELETE', 'GET'])('%s keeps a chunked body within its request', async (method) => {
    const body = 'GET /api/v1/secrets HTTP/1.1\r\nHost: x\r\n\r\n';
    const forwarded = await fetchBody(PODS_PATH, { method, body, headers: { 'transfer-encoding': 'chunked' } });
    expect(forwarded).toMatchObject({ method, body });
  });

  test.each(['POST', 'DELETE'])('%s keeps the content-length of its body', async (method) => {
    const body = 'x'.repeat(200_000);
    const forwarded = await fetchBody(PODS_PATH, { method, body, headers: { 'content-length': body.length } });
    expect(forwarded).toMatchObject({ body, headers: { 'content-length': ['200000'] } });
  });

  test('a large upload that the cluster rejects without reading it gets the response', async () => {
    lab.stubNextResponse((_, response) => response.writeHead(413).end('too large'));
    const response = await lab.sendRequest(PODS_PATH, { token, body: Buffer.alloc(8 * 2 ** 20) });
    expect(response).toMatchObject({ status: 413, text: 'too large' });
  });

  test('HEAD keeps the content-length', async () => {
    lab.stubNextResponse((_, response) => response.writeHead(200, { 'content-length': 42 }).end());
    expect((await lab.sendRequest(PODS_PATH, { token, method: 'HEAD' })).headers['content-length']).toBe('42');
  });

  test('a large upload that the proxy rejects gets its Status', async () => {
    expect(await expectRejection('/clusters/absent/api', { body: Buffer.alloc(8 * 2 ** 20) })).toMatchObject({
      code: 403,
    });
  });
});

describe('upstream failures', () => {
  test('a 401 for the token of the proxy becomes 502', async () => {
    lab.stubNextResponse((_, response) => response.writeHead(401).end());
    expect(await fetchBody(PODS_PATH)).toMatchObject({
      code: 502,
      message: expect.stringContaining('cluster rotate prod'),
    });
  });

  test('a denied impersonation is retryable only while the grant is recent', async () => {
    const { token } = await lab.addViewer('newcomer');
    async function sendDeniedRequest(message) {
      lab.stubNextResponse((_, response) => response.writeHead(403, { 'content-length': message.length }).end(message));
      const { status, headers, text } = await lab.sendRequest(PODS_PATH, { token });
      return status === 403 ? text : `${status}, retry after ${headers['retry-after']}`;
    }
    const impersonationDenial =
      'User "system:serviceaccount:fleetgate-system:fleetgate-proxy" cannot impersonate resource "groups"';
    expect(await sendDeniedRequest(impersonationDenial)).toBe('503, retry after 1');
    expect(await sendDeniedRequest('cannot list pods')).toBe('cannot list pods');
    advanceMinutes(1);
    expect(await sendDeniedRequest(impersonationDenial)).toBe(impersonationDenial);
  });

  test('a redirect to another server gets 502', async () => {
    lab.stubNextResponse((_, response) => response.writeHead(302, { location: '//127.0.0.1:1/collect' }).end());
    const { status, headers } = await lab.sendRequest(PODS_PATH, { token });
    expect(status).toBe(502);
    expect(headers.location).toBeUndefined();
  });

  test('an unreachable cluster gets 502 with the cause', async () => {
    await lab.addCluster('down', { server: `https://127.0.0.1:${await findFreePort()}` });
    const { token } = await lab.addViewer('alice', 'down');
    const status = await fetchBody('/clusters/down/api', { token });
    expect(status).toMatchObject({ code: 502, message: 'cannot reach cluster down: connection refused' });
  });

  test('a GET on a stale pooled connection is retried, and a DELETE is not', async () => {
    await fetchBody(PODS_PATH);
    lab.stubNextResponse((incoming) => incoming.socket.destroy());
    expect(await fetchBody(PODS_PATH)).toMatchObject({ method: 'GET' });

    await fetchBody(PODS_PATH);
    lab.stubNextResponse((incoming) => incoming.socket.destroy());
    expect(await fetchBody(PODS_PATH, { method: 'DELETE' })).toMatchObject({ code: 502 });
  });

  test('a cluster that never responds times out', async () => {
    const requestReceived = new Promise((resolve) => lab.stubNextResponse(resolve));
    const pendingStatus = fetchBody(PODS_PATH);
    await requestReceived;
    advanceMinutes(2);
    expect(await pendingStatus).toMatchObject({
      code: 502,
      message: expect.stringContaining('no response within 65 s'),
    });
  });

  test('a truncated response aborts the connection to the caller', async () => {
    lab.stubNextResponse((incoming, response) => response.write('{"items":[', () => incoming.socket.end()));
    await expect(lab.sendRequest(PODS_PATH, { token })).rejects.toThrow(/aborted|hang up/);
  });
});

describe('metrics', () => {
  test.each([
    { path: '/clusters/prod/../other/api', expectedDenials: 0 },
    { path: '/clusters/absent/api', expectedDenials: 1 },
  ])('a request for $path counts as $expectedDenials denials', async ({ path, expectedDenials }) => {
    await lab.sendRequest(path, { token });
    expect(lab.metrics.at(-1)).toEqual({ Requests: 1, Denials: expectedDenials, Faults: 0 });
  });

  test('a caller who disconnects before the response is not a fault', async () => {
    const metricCount = lab.metrics.length;
    const request = lab.openRequest(PODS_PATH, token).on('error', () => {});
    lab.stubNextResponse(() => request.destroy());
    request.end();
    await expect.poll(() => lab.metrics.slice(metricCount)).toEqual([{ Requests: 1, Denials: 0, Faults: 0 }]);
  });
});

describe('audit', () => {
  test("the record has the caller, the path and the cluster's audit id, and no query", async () => {
    const { headers } = await fetchBody(`${PODS_PATH}/web/exec?command=mysql&command=-phunter2`, { method: 'POST' });
    expect(lab.auditEvents.at(-1)).toEqual({
      action: 'proxy',
      outcome: 'allowed',
      requestId: headers['audit-id'][0],
      issuer: 'corp',
      principal: 'alice',
      cluster: 'prod',
      reference: '/api/v1/namespaces/payments/pods/web/exec',
      detail: { method: 'POST', status: 200 },
    });
  });

  test('the record of a rejected request names the disabled account', async () => {
    const { token } = await lab.addViewer('mallory');
    await lab.disableAccount('mallory');
    expect(await expectRejection(PODS_PATH, { token })).toMatchObject({ code: 401 });
    expect(lab.auditEvents.at(-1)).toMatchObject({
      outcome: 'denied',
      principal: 'mallory',
      reason: 'account-disabled',
    });
  });
});
