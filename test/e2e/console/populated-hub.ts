/** A hub with resources in every state that the console can show. */
import assert from 'node:assert';
import { startTestHub } from '../../lab/hub.ts';
import { startOpenIdProvider } from '../../lab/openid-provider.ts';
import { buildGroup, buildRoleBinding } from '../../lab/rbac-objects.ts';
import { startServer } from '../../lab/servers.ts';
import { leaseCluster } from '../../lab/shared-cluster.ts';
import { buildClusterManifest, buildSnapshot } from './manifests.ts';

export const STORE_TOKEN = 'hvs.never-to-be-shown';

const FEDERATION_API_VERSION = 'federation.secureguard.io/v1alpha1';

/** The snapshot of `factory-7` is old enough to be stale. */
const CLUSTERS_WITH_SNAPSHOTS = [
  { name: 'build', displayName: 'Build farm', labels: { env: 'ci' }, version: 'v1.33.6', ageMinutes: 3 },
  { name: 'dev', displayName: 'Development', labels: { env: 'dev', region: 'eu' }, version: 'v1.34.1', ageMinutes: 7 },
  {
    name: 'factory-7',
    displayName: 'Factory floor',
    labels: { env: 'edge', region: 'ap' },
    version: 'v1.31.9',
    ageMinutes: 3000,
  },
  {
    name: 'prod-us',
    displayName: 'Production US',
    labels: { env: 'prod', region: 'us' },
    version: 'v1.33.6',
    ageMinutes: 2,
  },
  {
    name: 'staging',
    displayName: 'Staging',
    labels: { env: 'staging', region: 'eu' },
    version: 'v1.34.1',
    ageMinutes: 12,
  },
];

const CONNECTED_CLUSTERS = [
  { name: 'prod-eu', mode: 'managed', displayName: 'Production EU', labels: { env: 'prod', region: 'eu' } },
  { name: 'prod-ap', mode: 'scan', displayName: 'Production Asia', labels: { env: 'prod', region: 'ap' } },
];

/** carol is an admin, erin is an auditor, and alice has no role. */
export async function startPopulatedHub() {
  const accounts = { carol: { groups: ['platform'] }, erin: { groups: ['security'] }, alice: { groups: ['payments'] } };
  const [unavailableServer, cluster, provider, hub] = await Promise.all([
    startServer((_request, response) => response.writeHead(503).end()),
    leaseCluster(),
    startOpenIdProvider({ accounts }),
    startTestHub({ admin: ['corp:group:platform'], auditor: ['corp:group:security'] }),
  ]);
  await hub.admin.apply([
    provider.buildManifest('corp', { claims: { username: 'email' } }),
    ...buildFederationManifests(unavailableServer.url),
  ]);
  await hub.admin.setStoreCredential('vault', 'token', STORE_TOKEN);
  await Promise.all([addUnconnectedClusters(hub), addConnectedClusters(hub, cluster)]);
  await addGrantsAndAccounts(hub);

  return {
    hub,
    async stop() {
      await Promise.all([hub.stop(), provider.stop(), unavailableServer.stop()]);
      await cluster.stop();
    },
  };
}

/** The secret store and the trusted issuers are all at `serverUrl`. */
function buildFederationManifests(serverUrl) {
  return [
    {
      apiVersion: 'external-secrets.io/v1',
      kind: 'ClusterSecretStore',
      metadata: { name: 'vault' },
      spec: {
        provider: { vault: { server: serverUrl, auth: { tokenSecretRef: { name: 'vault', key: 'token' } } } },
      },
    },
    {
      apiVersion: FEDERATION_API_VERSION,
      kind: 'FederationServer',
      metadata: { name: 'default' },
      spec: {
        trustedIssuers: [
          { name: 'prod-eu', issuerURL: `${serverUrl}/prod-eu`, labels: { env: 'prod' } },
          { name: 'ci', issuerURL: `${serverUrl}/ci`, audiences: ['fleetgate-ci'] },
        ],
        exposedStores: [{ name: 'vault', secretStoreRef: { kind: 'ClusterSecretStore', name: 'vault' } }],
      },
    },
    {
      apiVersion: FEDERATION_API_VERSION,
      kind: 'FederationAuthorization',
      metadata: { name: 'own-namespace' },
      spec: {
        identity: { kubernetes: { issuerSelector: { matchLabels: { env: 'prod' } }, serviceAccount: '*/api' } },
        allow: [{ store: 'vault', keys: [`\${namespace}/**`, 'shared/ca'] }],
      },
    },
    {
      apiVersion: FEDERATION_API_VERSION,
      kind: 'FederationAuthorization',
      metadata: { name: 'release' },
      spec: {
        identity: { oidc: { issuer: 'ci', subject: 'repo:acme/app:ref:refs/heads/main' } },
        allow: [{ store: 'registry', keys: ['push-token'] }],
      },
    },
  ];
}

/** Adds the clusters that have no API server. `store-12` has no snapshot, and `sandbox` has no tokens. */
async function addUnconnectedClusters({ admin }) {
  await admin.apply([
    ...CLUSTERS_WITH_SNAPSHOTS.map(({ name, displayName, labels }) =>
      buildClusterManifest(name, { displayName, labels }),
    ),
    buildClusterManifest('store-12', { displayName: 'Shop 12', labels: { env: 'edge' } }),
    buildClusterManifest('sandbox', { displayName: 'Sandbox', labels: { env: 'dev' }, mode: 'scan' }),
  ]);
  const paymentsBindings = ['payments', 'ledger'].map((namespace) =>
    buildRoleBinding(namespace, 'payments-edit', 'edit', [buildGroup('oidc:payments')]),
  );
  for (const { name, labels, version, ageMinutes } of CLUSTERS_WITH_SNAPSHOTS) {
    const bindings = ['prod', 'ci'].includes(labels.env) ? [] : paymentsBindings;
    const takenAt = new Date(Date.now() - ageMinutes * 60_000);
    await admin.putSnapshot(name, buildSnapshot(bindings), { kubernetesVersion: version, takenAt });
  }
}

/** Registers one API server twice. The scanner of `prod-ap` then loses its permissions, so its phase is Error. */
async function addConnectedClusters(hub, cluster) {
  await cluster.applyObjects(
    buildNamespace('payments', 'restricted'),
    buildNamespace('search', 'baseline'),
    buildNamespace('agents', 'privileged'),
  );
  for (const { name, ...options } of CONNECTED_CLUSTERS) {
    await hub.admin.apply([buildClusterManifest(name, { ...options, endpoint: undefined })]);
    const { code, stderr } = await hub.runCli(['cluster', 'add', name, '--kubeconfig', cluster.kubeconfig]);
    assert.equal(code, 0, stderr);
  }
  await cluster.runKubectl(['delete', 'clusterrolebinding', 'fleetgate-scanner']);
  await assert.rejects(hub.admin.reconcile('prod-ap'), /forbidden/);
}

function buildNamespace(name, podSecurityLevel) {
  const labels = { 'pod-security.kubernetes.io/enforce': podSecurityLevel };
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } };
}

async function addGrantsAndAccounts({ admin }) {
  const cluster = 'prod-eu';
  await admin.grant({
    subject: { issuer: 'corp', user: 'alice@example.com' },
    cluster,
    tier: 'debugger',
    namespace: 'payments',
    for: '45m',
  });
  await admin.grant({ subject: { issuer: 'corp', group: 'payments' }, cluster, tier: 'viewer', namespace: '*' });
  await admin.grant({
    subject: { issuer: 'fleetgate', user: 'deploy-bot' },
    cluster,
    tier: 'admin',
    namespace: 'search',
    for: '30d',
  });
  await admin.createCredential({ user: 'deploy-bot', cluster, description: 'Releases of the search service' });
  await admin.disableAccount({ issuer: 'corp', user: 'dave@example.com', reason: 'Left the company' });
}
