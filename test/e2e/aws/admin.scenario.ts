import { expect, test } from 'vitest';
import { sendRequest } from '../../lab/request.ts';
import { buildGatewayEvent } from './harness/events.ts';
import { issueRecoveryToken, RECOVERY_TOKEN_EVENT } from './harness/recovery-tokens.ts';

export function defineAdminTests(fixture) {
  test('only the configured admins are admins', async () => {
    const { hub } = fixture;
    const nonAdminToken = await hub.issuer.signToken({ sub: 'mallory', groups: ['everyone'] });
    expect((await sendRequest(`${hub.url}/api/clusters`)).status).toBe(401);
    expect((await sendRequest(`${hub.url}/api/clusters`, { token: nonAdminToken })).status).toBe(403);
    expect(await hub.admin.list('clusters')).toContainEqual(
      expect.objectContaining({ status: expect.objectContaining({ phase: 'Ready' }) }),
    );
  });

  test("the deployment's issuer can be applied again unchanged, but cannot be changed or deleted", async () => {
    const { admin } = fixture.hub;
    const issuer = await admin.get('issuers', 'corp');
    expect(await admin.apply([issuer])).toMatchObject([{ action: 'unchanged' }]);
    const changedIssuer = { ...issuer, spec: { ...issuer.spec, audiences: ['other'] } };
    for (const sendWrite of [
      () => admin.put('issuers', changedIssuer),
      () => admin.apply([changedIssuer]),
      () => admin.delete('issuers', 'corp'),
    ]) {
      await expect(sendWrite()).rejects.toMatchObject({
        code: 'Conflict',
        message: expect.stringContaining('deployment'),
      });
    }
  });

  test('a deployment that renames its issuer keeps its admins, and so does one that reverts the name', async () => {
    const { hub } = fixture;
    const renamedTrust = hub.environments.admin.FLEETGATE_TRUST.replaceAll('"corp"', '"sso"');
    const url = await hub.startGateway({ admin: hub.createDeployedLambda('admin', { FLEETGATE_TRUST: renamedTrust }) });
    try {
      const { body } = await sendRequest(`${url}/api/issuers`, { token: hub.adminToken });
      expect(body.items.map(({ metadata }) => metadata.name)).toEqual(['sso']);
    } finally {
      // The schedule invokes the deployed admin function, which applies the issuer under its original name.
      await hub.fireSchedule();
      await hub.queue.drainMessages();
    }
    await expect.poll(() => hub.admin.whoami()).toMatchObject({ issuer: 'corp', role: 'admin' });
  });

  test('a recovery token grants admin access while the identity provider is down, until it is revoked', async () => {
    const { hub } = fixture;
    const adminLambda = hub.createDeployedLambda('admin');
    const url = await hub.startGateway({ ...hub.lambdas, admin: adminLambda });
    hub.issuer.setBehaviour('fail');
    try {
      expect((await sendRequest(`${url}/api/clusters`, { token: hub.adminToken })).status).toBe(503);
      const { token, url: hubUrl } = await issueRecoveryToken(adminLambda);
      expect(hubUrl).toBe(hub.outputs.HubUrl);
      expect((await sendRequest(`${url}/api/whoami`, { token })).body).toMatchObject({
        username: 'alice',
        role: 'admin',
      });
      expect((await sendRequest(`${url}/api/whoami`, { token: `${token}x` })).status).toBe(401);
      expect(JSON.stringify([adminLambda.logLines, await hub.table.query('spec#recovery')])).not.toContain(token);

      expect(await adminLambda.invoke({ action: 'revoke-recovery-tokens' })).toEqual({ revoked: 1 });
      expect((await sendRequest(`${url}/api/whoami`, { token })).status).toBe(401);
    } finally {
      hub.issuer.setBehaviour('respond');
    }
  });

  test('a recovery token expires, requires a reason, and cannot be requested through the gateway', async () => {
    const { table, lambdas, url } = fixture.hub;
    const { token } = await issueRecoveryToken(lambdas.admin);
    const [storedToken] = await table.query('spec#recovery');
    await table.put({ ...storedToken, value: { ...storedToken.value, expiresAt: Date.now() } });
    expect((await sendRequest(`${url}/api/whoami`, { token })).status).toBe(401);
    await expect(lambdas.admin.invoke({ ...RECOVERY_TOKEN_EVENT, reason: undefined })).rejects.toThrow(
      'reason: is required',
    );
    expect((await sendRequest(url, { body: RECOVERY_TOKEN_EVENT })).status).toBe(404);
  });

  test('the audit trail is read back from the log group', async () => {
    const { hub } = fixture;
    const adminLambda = hub.createDeployedLambda('admin');
    await issueRecoveryToken(adminLambda);
    await expect.poll(() => adminLambda.logLines.join()).toContain('recovery-token.issue');
    await hub.deliverLogs('admin', adminLambda.logLines);
    const { items } = await hub.admin.auditPage({ action: 'recovery-token.issue' });
    expect(items).toMatchObject([{ issuer: '(aws)', principal: 'alice', detail: { reason: 'SSO is down' } }]);
  });

  test('admin serves the console and its assets', async () => {
    const page = await (await fetch(fixture.hub.url)).text();
    const assetPaths = [...page.matchAll(/(?:src|href)="\.?(\/?assets\/[^"]+)"/g)].map((match) => match[1]);
    expect(assetPaths).not.toEqual([]);
    for (const path of assetPaths) {
      const response = await fetch(new URL(path, fixture.hub.url));
      expect(response.status).toBe(200);
      expect((await response.text()).length).toBeGreaterThan(100);
    }
  });

  test('a path that the gateway has decoded is not decoded again', async () => {
    const { lambdas, adminToken } = fixture.hub;
    const name = 'a%41 b?c#d\\e';
    const request = {
      url: `/api/clusters/${encodeURIComponent(name)}`,
      headers: { authorization: `Bearer ${adminToken}` },
    };
    const { body } = await lambdas.admin.invoke(buildGatewayEvent(request, 'hub.example.com'));
    expect(JSON.parse(body).message).toBe(`Cluster ${name} does not exist`);
  });

  test.each([
    '/',
    '/secretstores/vault/secrets/db',
    '/secretstore',
    '/secretstore/vault',
    '/apis/x',
    '/api/clusters/none',
    '/assets/none',
  ])('a workload that calls %s never receives 404', async (path) => {
    const { url, proxyUrl, proxyCa: ca, adminToken } = fixture.hub;
    const options = { headers: { 'x-workload-token': 'token' }, token: adminToken, ca };
    for (const origin of [url, proxyUrl]) {
      for (const body of [undefined, {}]) {
        expect([400, 405]).toContain((await sendRequest(origin + path, { ...options, body })).status);
      }
    }
  });
}
