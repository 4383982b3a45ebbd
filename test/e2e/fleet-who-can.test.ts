/** FLEETGATE_WHO_CAN_QUESTIONS=1000 and FLEETGATE_SEED=<n> make this a longer search. */
import pMap from 'p-map';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { generateRbac, generateRequest, NAMESPACES } from '../lab/generated-rbac.ts';
import { startTestHub } from '../lab/hub.ts';
import { RBAC_PATH } from '../lab/kubernetes-api.ts';
import { isToolMissing } from '../lab/programs.ts';
import { createRandom } from '../lab/random.ts';
import { createOracle } from '../lab/rbac-oracle.ts';
import { leaseCluster } from '../lab/shared-cluster.ts';
import { startTokenIssuer } from '../lab/token-issuer.ts';

const SEED = Number(process.env.FLEETGATE_SEED ?? 1);
const QUERY_COUNT = Number(process.env.FLEETGATE_WHO_CAN_QUESTIONS ?? 40);
const QUERIES_PER_ROUND = 20;
const PREFIXES = { usernamePrefix: 'oidc:', groupsPrefix: 'idp#' };

/** Formats a subject of `binding` as the authorizer sees it, such as `User alice`. */
function formatBindingSubject({ kind, name, namespace }, binding) {
  if (kind !== 'ServiceAccount') return `${kind} ${name}`;
  return `User system:serviceaccount:${namespace ?? binding.metadata.namespace}:${name}`;
}

/** Formats a subject of a who-can result in the same way, which restores the cluster's prefix. */
function formatWhoCanSubject({ issuer, kind, name }) {
  const hasNoPrefix = !issuer || (kind === 'Group' && name === 'system:authenticated');
  if (hasNoPrefix) return `${kind} ${name}`;
  const prefix = kind === 'User' ? PREFIXES.usernamePrefix : PREFIXES.groupsPrefix;
  return `${kind} ${prefix}${name}`;
}

function toUserInfo(formattedSubject) {
  const name = formattedSubject.slice(formattedSubject.indexOf(' ') + 1);
  return formattedSubject.startsWith('User') ? { username: name, groups: [] } : { username: 'nobody', groups: [name] };
}

/** Converts the who-can rows of one subject to the form that the oracle returns. */
function toAllowedScope(rows, query) {
  const rowNamespaces = new Set(rows.map(({ namespace }) => namespace));
  if (rowNamespaces.has('*')) return { allNamespaces: true, namespaces: [] };
  // For a query without a namespace, the oracle checks only the generated namespaces.
  const namespaces = query.namespace ? [...rowNamespaces] : NAMESPACES.filter((name) => rowNamespaces.has(name));
  return namespaces.length > 0 ? { allNamespaces: false, namespaces: namespaces.sort() } : undefined;
}

describe.skipIf(isToolMissing('kubernetes'))('who-can and the API server', () => {
  let hub;
  let issuer;
  let cluster;
  let oracle;

  beforeAll(async () => {
    [hub, issuer, cluster] = await Promise.all([startTestHub(), startTokenIssuer(), leaseCluster()]);
    await hub.admin.apply([issuer.buildManifest('corp')]);
    oracle = await createOracle(cluster);
    const flags = ['--issuer', 'corp', '--username-prefix', 'oidc:', '--groups-prefix', 'idp#'];
    const result = await hub.runCli(['cluster', 'add', 'prod', '--kubeconfig', cluster.kubeconfig, ...flags]);
    expect(result.code, result.stderr).toBe(0);
  });
  afterAll(async () => {
    await Promise.all([hub.stop(), issuer.stop()]);
    await cluster.stop();
  });

  /** The keys are `namespace/name`, with `*` as the namespace of a ClusterRoleBinding. */
  async function readSubjectsByBinding() {
    const listItems = async (plural) => (await cluster.callApi(`${RBAC_PATH}/${plural}`)).items;
    const bindings = [...(await listItems('clusterrolebindings')), ...(await listItems('rolebindings'))];
    return new Map(
      bindings.map((binding) => [
        `${binding.metadata.namespace ?? '*'}/${binding.metadata.name}`,
        (binding.subjects ?? []).map((subject) => formatBindingSubject(subject, binding)),
      ]),
    );
  }

  /** Checks every subject that any binding names, since RBAC can allow no other. Returns the who-can rows. */
  async function compareWithOracle(query, subjectsByBinding) {
    const { clusters } = await hub.admin.whoCan({ resourceAttributes: query });
    const rows = clusters.flatMap(({ subjects }) => subjects);
    for (const row of rows) {
      expect(subjectsByBinding.get(`${row.namespace}/${row.binding}`)).toContain(formatWhoCanSubject(row));
    }

    const compareSubject = async (subject) => {
      const subjectRows = rows.filter((row) => formatWhoCanSubject(row) === subject);
      const expected = await oracle.getAllowedScope(toUserInfo(subject), query);
      expect(toAllowedScope(subjectRows, query), JSON.stringify({ seed: SEED, query, subject })).toEqual(expected);
    };
    const allSubjects = new Set([...subjectsByBinding.values()].flat());
    await pMap(allSubjects, compareSubject, { concurrency: 8 });
    return rows;
  }

  test(`agree on ${QUERY_COUNT} queries about generated RBAC`, { timeout: 120_000 + QUERY_COUNT * 3000 }, async () => {
    const rows = [];
    for (let round = 0; round * QUERIES_PER_ROUND < QUERY_COUNT; round++) {
      const random = createRandom(SEED, round);
      await oracle.installRbac(generateRbac(random, PREFIXES));
      await hub.admin.reconcile('prod');
      const subjectsByBinding = await readSubjectsByBinding();
      for (let index = 0; index < QUERIES_PER_ROUND; index++) {
        rows.push(...(await compareWithOracle(generateRequest(random), subjectsByBinding)));
      }
    }
    // Agreement about the default bindings alone would prove little.
    const generatedRows = rows.filter(({ binding }) => binding.startsWith('binding-'));
    expect(new Set(generatedRows.map(({ issuer, kind }) => `${issuer} ${kind}`)).size).toBe(4);
  });
});
