/** FLEETGATE_QUESTIONS=10000 and FLEETGATE_SEED=<n> make this a longer search. */
import pMap from 'p-map';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startCluster } from '../lab/cluster.ts';
import { GROUPS, generateRbac, generateRequest, USERS } from '../lab/generated-rbac.ts';
import { startTestHub } from '../lab/hub.ts';
import { buildClusterManifest, buildServiceAccountIssuer } from '../lab/manifests.ts';
import { isToolMissing } from '../lab/programs.ts';
import { createRandom } from '../lab/random.ts';
import { createOracle } from '../lab/rbac-oracle.ts';
import { startTokenIssuer } from '../lab/token-issuer.ts';

const SEED = Number(process.env.FLEETGATE_SEED ?? 1);
const QUERY_COUNT = Number(process.env.FLEETGATE_QUESTIONS ?? 600);
const QUERIES_PER_ROUND = 200;
const CALLERS_PER_ROUND = 20;
const DEFAULT_QUERY = { verb: 'list', resource: 'pods' };
const PREFIXES_BY_CLUSTER = { plain: {}, prefixed: { usernamePrefix: 'oidc:', groupsPrefix: 'idp#' } };

function classifyScope(scope) {
  if (!scope) return 'nowhere';
  return scope.allNamespaces ? 'everywhere' : 'somewhere';
}

describe.skipIf(isToolMissing('kubernetes'))('the review and the API server', () => {
  let hub;
  let issuer;
  let targets;

  /** Starts a cluster that trusts `issuer` with `prefixes`, and registers it with the hub. */
  async function startTarget(name, prefixes) {
    const cluster = await startCluster({ oidc: { issuer, ...prefixes } });
    const identities = [{ issuer: 'corp', ...prefixes }, { issuer: name }];
    await hub.admin.apply([await buildServiceAccountIssuer(name, cluster), buildClusterManifest(name, { identities })]);
    return { name, prefixes, cluster, oracle: await createOracle(cluster) };
  }

  async function installRandomRbac(target, random) {
    await target.oracle.installRbac(generateRbac(random, target.prefixes));
    await hub.admin.putSnapshot(target.name, JSON.parse(await target.cluster.dumpRbac()));
  }

  /** Returns the hub's client for `token`, and the user that each of `acceptingTargets` authenticates it as. */
  async function createCaller(token, acceptingTargets) {
    const identities = await pMap(acceptingTargets, async (target) => ({
      target,
      user: await target.oracle.getUserInfo(token),
    }));
    return { client: hub.createClient(token), identities };
  }

  /** The caller is a ServiceAccount of one cluster, or a user of the issuer that all clusters trust. */
  async function generateCaller(random) {
    if (random.generateBoolean(0.3)) {
      const target = random.pickItem(targets);
      const account = random.pickItem(target.oracle.accounts);
      return createCaller(await target.cluster.createServiceAccountToken(account.namespace, account.name), [target]);
    }
    const claims = {
      aud: 'kubernetes',
      sub: random.pickItem(USERS),
      groups: random.sampleItems(GROUPS, random.generateInteger(4)),
    };
    return createCaller(await issuer.signToken(claims), targets);
  }

  /** Returns the class of the caller's scope on each cluster. */
  async function compareWithOracles({ caller, query }) {
    const { client, identities } = caller;
    const scopes = await pMap(identities, ({ target, user }) =>
      target.oracle.getAllowedScope(user, query ?? DEFAULT_QUERY),
    );
    const expected = identities.flatMap(({ target }, index) =>
      scopes[index] ? { clusterName: target.name, ...scopes[index] } : [],
    );
    const entries = await client.clusters({ resourceAttributes: query });
    const actual = entries.map(({ clusterName, allNamespaces, namespaces }) => ({
      clusterName,
      allNamespaces,
      namespaces,
    }));
    expect(actual, JSON.stringify({ seed: SEED, query, users: identities.map(({ user }) => user) })).toEqual(expected);
    return scopes.map(classifyScope);
  }

  beforeAll(async () => {
    [hub, issuer] = await Promise.all([startTestHub(), startTokenIssuer({ tls: true })]);
    await hub.admin.apply([issuer.buildManifest('corp', { reviewAudiences: ['kubernetes'] })]);
    targets = await pMap(Object.entries(PREFIXES_BY_CLUSTER), ([name, prefixes]) => startTarget(name, prefixes));
  });
  afterAll(() => Promise.all([hub.stop(), issuer.stop(), ...targets.map(({ cluster }) => cluster.stop())]));

  test(`agree on ${QUERY_COUNT} queries about generated RBAC`, { timeout: 120_000 + QUERY_COUNT * 200 }, async () => {
    const scopeClasses = [];
    for (let round = 0; round * QUERIES_PER_ROUND < QUERY_COUNT; round++) {
      const random = createRandom(SEED, round);
      await pMap(targets, (target) => installRandomRbac(target, createRandom(SEED, round, target.name)));
      const callers = [];
      while (callers.length < CALLERS_PER_ROUND) callers.push(await generateCaller(random));
      const cases = Array.from({ length: QUERIES_PER_ROUND }, () => ({
        caller: random.pickItem(callers),
        query: random.generateBoolean(0.05) ? undefined : generateRequest(random),
      }));
      const classesByCase = await pMap(cases, compareWithOracles, { concurrency: 8 });
      scopeClasses.push(...classesByCase.flat());
    }
    // Agreement that nearly nothing is allowed would prove little.
    for (const expectedClass of ['everywhere', 'somewhere', 'nowhere']) {
      const count = scopeClasses.filter((scopeClass) => scopeClass === expectedClass).length;
      expect(count / scopeClasses.length, expectedClass).toBeGreaterThan(0.03);
    }
  });
});
