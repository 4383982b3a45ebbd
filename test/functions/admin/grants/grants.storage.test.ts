import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startTestHub } from '../../../lab/hub.ts';
import { startTokenIssuer } from '../../../lab/token-issuer.ts';
import { advanceMinutes, buildGrantManifest, formatTimeFromNow } from '../../../shared/domain/grants/grant-table.ts';

const HOUR_MS = 3_600_000;
/** A hub credential's token ends with its secret. */
const SECRET_LENGTH = 43;

let hub;
let issuer;

function buildCluster(name, mode = 'managed') {
  return { apiVersion: 'fleetgate.dev/v1alpha1', kind: 'Cluster', metadata: { name }, spec: { mode } };
}

function createGrant(user, overrides = {}) {
  const subject = { issuer: 'corp', user };
  return hub.admin.grant({ subject, cluster: 'prod', tier: 'viewer', namespace: 'payments', ...overrides });
}

async function createUserClient(sub, groups = []) {
  return hub.createClient(await issuer.signToken({ sub, groups }));
}

async function listClusterNames(client, reviewSpec = {}) {
  return (await client.clusters(reviewSpec)).map(({ clusterName }) => clusterName);
}

async function disableUntilTestEnds(account) {
  const result = await hub.admin.disableAccount(account);
  onTestFinished(() => hub.admin.enableAccount(account));
  return result;
}

beforeAll(async () => {
  issuer = await startTokenIssuer();
  hub = await startTestHub({ admin: ['corp:group:admins'], protectedNamespace: ['vault'] });
  const clusters = [buildCluster('prod'), buildCluster('staging'), buildCluster('scanned', 'scan')];
  await hub.admin.apply([issuer.buildManifest(), ...clusters]);
});
afterAll(() => Promise.all([hub.stop(), issuer.stop()]));

describe('a grant', () => {
  test.each([
    [{ cluster: 'absent' }, 'Cluster absent does not exist'],
    [{ cluster: 'scanned' }, 'grants need managed mode'],
    [{ tier: 'admin', namespace: 'vault' }, 'namespace vault is protected'],
    [{ tier: 'cluster-admin', namespace: '*' }, 'only with an expiry'],
    [{ for: '8 hours' }, 'for: must be a duration'],
    [{ for: '1h', expiresAt: formatTimeFromNow(HOUR_MS) }, 'not both'],
    [{ subject: { issuer: 'fleetgate', group: 'bots' } }, 'a bot has no groups'],
  ])('is rejected with %j', async (overrides, message) => {
    await expect(createGrant('alice', overrides)).rejects.toMatchObject({
      status: 400,
      message: expect.stringContaining(message),
    });
  });

  test('is renewed by the same request, and does not collide with that of a similar username', async () => {
    const original = await createGrant('Ann@a.example', { for: '1h' });
    const renewed = await createGrant('Ann@a.example', { for: '8h' });
    expect(renewed.metadata.uid).toBe(original.metadata.uid);
    expect(Date.parse(renewed.spec.expiresAt)).toBeGreaterThan(Date.now() + 7 * HOUR_MS);
    expect((await createGrant('ann@b.example')).metadata.name).not.toBe(original.metadata.name);
    expect((await createGrant('李')).status).toEqual({ phase: 'Pending', message: 'cluster prod has no tokens yet' });
  });

  test('appears in reviews from its creation until its expiry', async () => {
    const bob = await createUserClient('bob');
    expect(await listClusterNames(bob)).toEqual([]);

    const { metadata } = await createGrant('bob', { tier: 'secrets-reader', for: '1m' });
    expect(await bob.clusters({})).toMatchObject([{ via: 'proxy', endpoint: `${hub.proxyUrl}/clusters/prod` }]);
    expect(await listClusterNames(bob, { resourceAttributes: { verb: 'list', resource: 'pods' } })).toEqual([]);
    expect(await bob.myGrants()).toMatchObject([{ name: metadata.name, tier: 'secrets-reader' }]);

    advanceMinutes(1);
    expect((await hub.admin.get('grants', metadata.name)).status.phase).toBe('Expired');
    expect(await listClusterNames(bob)).toEqual([]);
    expect(await bob.myGrants()).toEqual([]);
  });

  test('stops applying to its previous subject when its subject is changed', async () => {
    await hub.admin.apply([buildGrantManifest({ subject: { issuer: 'corp', user: 'carol' } }, 'reassigned')]);
    await hub.admin.apply([buildGrantManifest({ subject: { issuer: 'corp', group: 'ops' } }, 'reassigned')]);
    expect(await listClusterNames(await createUserClient('carol'))).toEqual([]);
    expect(await listClusterNames(await createUserClient('dan', ['ops']))).toEqual(['prod']);
  });

  test("is deleted with its cluster, as are the cluster's credentials, and a new cluster of that name has none", async () => {
    await hub.admin.apply([buildCluster('recreated')]);
    await createGrant('erin', { cluster: 'recreated' });
    await hub.admin.createCredential({ user: 'recreated-ci', cluster: 'recreated' });
    const report = await hub.admin.delete('clusters', 'recreated');
    expect(report).toMatchObject({ grants: 1, credentials: 1, cleanup: { outcome: 'skipped' } });

    await hub.admin.apply([buildCluster('recreated')]);
    expect(await listClusterNames(await createUserClient('erin'))).toEqual([]);
    expect((await hub.admin.list('grants')).filter(({ spec }) => spec.cluster === 'recreated')).toEqual([]);
  });
});

describe('a disabled account', () => {
  test('loses grants, credentials and admin rights despite any apply, and regains all but credentials when enabled', async () => {
    const account = { issuer: 'corp', user: 'frank' };
    const grant = buildGrantManifest({ subject: account }, 'frank');
    const frank = await createUserClient('frank', ['admins']);
    await frank.apply([grant]);
    const ownCredential = await frank.createCredential(account);
    const botCredential = await frank.createCredential({ user: 'franks-bot' });

    expect(await hub.admin.disableAccount({ ...account, reason: 'left' })).toMatchObject({
      suspendedGrants: ['frank'],
      revokedCredentials: [{ id: ownCredential.id }],
      createdCredentials: [{ id: botCredential.id }],
    });
    await hub.admin.apply([
      issuer.buildManifest(),
      grant,
      buildGrantManifest({ subject: account, cluster: 'staging' }),
    ]);
    await expect(frank.list('grants')).rejects.toThrow('is disabled');
    await expect(listClusterNames(frank)).rejects.toThrow('is disabled');
    await expect(hub.admin.createCredential(account)).rejects.toThrow('is disabled');
    expect((await hub.admin.get('grants', 'frank')).status.phase).toBe('Blocked');
    expect(await hub.admin.disabledAccounts()).toMatchObject([{ ...account, reason: 'left' }]);

    await hub.admin.enableAccount(account);
    expect(await listClusterNames(frank)).toEqual(['prod', 'staging']);
    await expect(listClusterNames(hub.createClient(ownCredential.token))).rejects.toThrow('revoked');
    await expect(hub.admin.enableAccount(account)).rejects.toThrow('is not disabled');
  });

  test('need never have signed in, and does not affect the same username at another issuer', async () => {
    await hub.admin.apply([buildGrantManifest({ subject: { issuer: 'corp', group: 'support' } })]);
    const client = await createUserClient('a/b', ['support']);

    const { warnings } = await disableUntilTestEnds({ issuer: 'crop', user: 'a/b' });
    expect(warnings).toHaveLength(1);
    expect(await listClusterNames(client)).toEqual(['prod']);

    await disableUntilTestEnds({ issuer: 'corp', user: 'a/b' });
    await expect(listClusterNames(client)).rejects.toMatchObject({ status: 401, reason: 'account-disabled' });
  });
});

describe('a hub credential', () => {
  const bot = { issuer: 'fleetgate', user: 'ci' };

  beforeAll(async () => {
    await hub.admin.apply(['prod', 'staging'].map((cluster) => buildGrantManifest({ subject: bot, cluster })));
  });

  test('has a token that is returned only at its creation, and is valid until it is revoked', async () => {
    const { id, token } = await hub.admin.createCredential(bot);
    expect(await listClusterNames(hub.createClient(token))).toEqual(['prod', 'staging']);
    const alteredToken = token.slice(0, -1) + (token.endsWith('A') ? 'B' : 'A');
    await expect(listClusterNames(hub.createClient(alteredToken))).rejects.toMatchObject({ status: 401 });
    await expect(hub.admin.revokeCredential(token)).rejects.toMatchObject({ status: 404 });

    const credentialList = JSON.stringify(await hub.admin.credentials());
    const auditTrail = await readFile(join(hub.dataDir, 'audit.jsonl'), 'utf8');
    for (const text of [credentialList, auditTrail]) {
      expect(text).toContain(id);
      expect(text).not.toContain(token.slice(-SECRET_LENGTH));
      expect(text).not.toContain('tokenHash');
    }

    await hub.admin.revokeCredential(id);
    await expect(listClusterNames(hub.createClient(token))).rejects.toMatchObject({
      status: 401,
      reason: 'credential-unknown',
    });
  });

  test('can be restricted to one cluster, and always expires', async () => {
    const { token } = await hub.admin.createCredential({ ...bot, cluster: 'staging', for: '1m' });
    const client = hub.createClient(token);
    expect(await listClusterNames(client)).toEqual(['staging']);
    expect(await client.myGrants()).toMatchObject([{ cluster: 'staging' }]);

    advanceMinutes(1);
    await expect(listClusterNames(client)).rejects.toThrow('expired');
    await expect(hub.admin.createCredential({ ...bot, for: '400d' })).rejects.toThrow('a year at most');
  });

  test('stays invalid when its issuer is deleted and created again', async () => {
    const issuerManifest = issuer.buildManifest('other', { audiences: ['other'] });
    await hub.admin.apply([issuerManifest]);
    const { token } = await hub.admin.createCredential({ issuer: 'other', user: 'gina' });
    await hub.admin.delete('issuers', 'other');
    await hub.admin.apply([issuerManifest]);
    await expect(listClusterNames(hub.createClient(token))).rejects.toThrow('has been deleted');
  });
});
