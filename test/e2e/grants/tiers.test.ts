import { once } from 'node:events';
import { connect } from 'node:net';
import pMap from 'p-map';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { BUILT_IN_RULES, getRoleName, TIER_ROLES } from '../../../shared/domain/grants/tier-roles.ts';
import { isAllowedByRules } from '../../../shared/domain/rbac/rules.ts';
import { startTestHub } from '../../lab/hub.ts';
import { getKubectlEnvironment } from '../../lab/kubectl.ts';
import { startKubelet } from '../../lab/kubelet.ts';
import { RBAC_PATH } from '../../lab/kubernetes-api.ts';
import { startProcess } from '../../lab/processes.ts';
import { getProgramPath, isToolMissing } from '../../lab/programs.ts';
import { buildClusterRole, buildRule } from '../../lab/rbac-objects.ts';
import { leaseCluster } from '../../lab/shared-cluster.ts';
import { startTokenIssuer } from '../../lab/token-issuer.ts';
import { waitUntil } from '../../lab/wait-until.ts';
import { buildNamespace, createProxyClient, registerManagedCluster } from './managed-cluster.ts';

/** The only grant of each user. */
const GRANTS_BY_USER = {
  viewer: { tier: 'viewer', namespace: 'payments' },
  'viewer-everywhere': { tier: 'viewer', namespace: '*' },
  developer: { tier: 'developer', namespace: 'payments' },
  debugger: { tier: 'debugger', namespace: 'payments' },
  'secrets-reader': { tier: 'secrets-reader', namespace: 'payments' },
  admin: { tier: 'admin', namespace: 'payments' },
  'cluster-admin': { tier: 'cluster-admin', namespace: '*', for: '1h' },
};
const USERNAMES = Object.keys(GRANTS_BY_USER);
const POD_READERS = USERNAMES.filter((name) => name !== 'secrets-reader');
const CLUSTER_WIDE_USERS = ['viewer-everywhere', 'cluster-admin'];

const DEPLOYMENT_JSON = JSON.stringify({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'api' },
  spec: {
    selector: { matchLabels: { app: 'api' } },
    template: { metadata: { labels: { app: 'api' } }, spec: { containers: [{ name: 'api', image: 'none' }] } },
  },
});

/** Returns 'works', 'forbidden', or the standard error of a kubectl run that is neither. */
function classifyKubectlResult({ code, stdout, stderr }, expectedOutput) {
  if (code === 0 && stdout.includes(expectedOutput)) return 'works';
  return /forbidden/i.test(stderr) ? 'forbidden' : stderr;
}

/** Returns the requests that `referenceRules` allow and `rules` do not. */
function listMissingPermissions(rules, referenceRules) {
  const requests = referenceRules.flatMap(({ verbs, apiGroups = [], resources = [] }) =>
    verbs.flatMap((verb) => apiGroups.flatMap((group) => resources.map((resource) => ({ verb, group, resource })))),
  );
  // The default roles still name these resources, which no API server serves any more.
  const servedRequests = requests.filter(
    ({ group, resource }) => group !== 'extensions' && resource !== 'deployments/rollback',
  );
  return servedRequests.filter((request) => !isAllowedByRules(rules, request));
}

function startKubectl({ kubeconfig }, commandLine, env = {}) {
  const options = { env: { ...getKubectlEnvironment(kubeconfig), ...env } };
  const kubectl = startProcess(getProgramPath('kubectl'), commandLine.split(' '), options);
  onTestFinished(() => kubectl.stop());
  return kubectl;
}

describe.skipIf(isToolMissing('kubernetes'))('kubectl through the proxy', () => {
  let cluster;
  let kubelet;
  let hub;
  let issuer;
  const clients = {};

  /** Grants `spec` to `user`, or to `group` if it is set, and returns the user's client once the grant is Active. */
  async function grantAccess(user, spec, group?) {
    const subject = group ? { issuer: 'corp', group } : { issuer: 'corp', user };
    const { metadata } = await hub.admin.grant({ subject, cluster: 'prod', ...spec });
    await waitUntil(async () => expect((await hub.admin.get('grants', metadata.name)).status.phase).toBe('Active'));
    const client = createProxyClient(hub, await issuer.signToken({ sub: user, groups: group ? [group] : [] }));
    return { ...client, revokeGrant: () => hub.admin.delete('grants', metadata.name) };
  }

  async function isAllowedByReview({ token }, resourceAttributes) {
    const entries = await hub.createClient(token).clusters({ resourceAttributes });
    return entries.length > 0;
  }

  beforeAll(async () => {
    [cluster, hub, issuer] = await Promise.all([leaseCluster(), startTestHub(), startTokenIssuer()]);
    kubelet = await startKubelet(cluster);
    await cluster.applyObjects(buildNamespace('payments', 'baseline'), buildNamespace('other', 'baseline'));
    await Promise.all([
      kubelet.addPod('payments', 'web'),
      hub.admin.apply([issuer.buildManifest()]),
      registerManagedCluster(hub, cluster),
    ]);
    for (const [user, spec] of Object.entries(GRANTS_BY_USER)) clients[user] = await grantAccess(user, spec);
  });
  afterAll(async () => {
    await Promise.all([hub.stop(), issuer.stop(), kubelet.stop()]);
    await cluster.stop();
  });

  test.each([
    ['-n payments get pods', 'web', POD_READERS],
    ['-n payments logs web', 'hello from web', POD_READERS],
    ['-n payments apply -f -', 'deployment.apps/api', ['developer', 'admin', 'cluster-admin']],
    ['-n payments exec web -- echo it works', 'it works', ['debugger', 'admin', 'cluster-admin']],
    ['-n payments get secrets -o json', '"items"', ['secrets-reader', 'admin', 'cluster-admin']],
    ['-n payments get rolebindings', 'fleetgate-admin', ['admin', 'cluster-admin']],
    ['-n other get serviceaccounts', 'default', CLUSTER_WIDE_USERS],
    ['get nodes', 'lab-node', CLUSTER_WIDE_USERS],
    ['get clusterrole system:aggregate-to-view', 'system:aggregate-to-view', ['cluster-admin']],
  ])(
    '`%s` works for the tiers that allow it, and is forbidden to the rest',
    async (commandLine, output, allowedUsers) => {
      for (const name of USERNAMES) {
        const result = await clients[name].runKubectl(commandLine, DEPLOYMENT_JSON);
        expect(classifyKubectlResult(result, output), name).toBe(allowedUsers.includes(name) ? 'works' : 'forbidden');
      }
    },
  );

  test.each(USERNAMES)('`auth can-i` and the review agree for %s', async (name) => {
    const targets = [
      ...['pods', 'secrets', 'configmaps', 'nodes', 'serviceaccounts'].map((resource) => ({ resource })),
      ...['exec', 'log', 'ephemeralcontainers'].map((subresource) => ({ resource: 'pods', subresource })),
      { group: 'apps', resource: 'deployments' },
      { group: 'rbac.authorization.k8s.io', resource: 'rolebindings' },
    ];
    const requests = ['payments', 'other'].flatMap((namespace) =>
      ['get', 'create', 'patch'].flatMap((verb) => targets.map((target) => ({ ...target, verb, namespace }))),
    );
    const compareDecisions = async (resourceAttributes) => {
      const path = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';
      const { body } = await clients[name].sendRequest(path, { body: { spec: { resourceAttributes } } });
      const reviewDecision = await isAllowedByReview(clients[name], resourceAttributes);
      expect(reviewDecision, JSON.stringify(resourceAttributes)).toBe(body.status.allowed);
      return body.status.allowed;
    };
    const decisions = await pMap(requests, compareDecisions, { concurrency: 4 });

    // kubectl itself runs for only one allowed and one denied request.
    const sampleIndexes = [decisions.indexOf(true), decisions.lastIndexOf(false)].filter((index) => index >= 0);
    for (const index of sampleIndexes) {
      const { verb, resource, group, subresource = '', namespace } = requests[index];
      const qualifiedResource = group ? `${resource}.${group}` : resource;
      const commandLine = `auth can-i ${verb} ${qualifiedResource} --subresource=${subresource} -n ${namespace}`;
      expect((await clients[name].runKubectl(commandLine)).stdout.trim()).toBe(decisions[index] ? 'yes' : 'no');
    }
    expect(decisions).toContain(true);
  });

  test("the built-in rules, which apply before a cluster's first sync run, equal those of a default cluster", async () => {
    for (const role of TIER_ROLES) {
      const { rules } = await cluster.callApi(`${RBAC_PATH}/clusterroles/${getRoleName(role)}`);
      const clusterRules = rules.filter(({ resources }) => resources);
      expect(listMissingPermissions(BUILT_IN_RULES[role], clusterRules), role).toEqual([]);
      expect(listMissingPermissions(clusterRules, BUILT_IN_RULES[role]), role).toEqual([]);
    }
  });

  test('a tier that is extended by its aggregation label is extended in reviews too', async () => {
    const createWidgets = { verb: 'create', group: 'example.com', resource: 'widgets', namespace: 'payments' };
    const extensionRole = {
      ...buildClusterRole('widgets', [buildRule(['create'], ['widgets'], { apiGroups: ['example.com'] })]),
      metadata: { name: 'widgets', labels: { 'fleetgate.dev/aggregate-to-developer': 'true' } },
    };
    await cluster.applyObjects(extensionRole);
    onTestFinished(async () => {
      await cluster.deleteObjects(extensionRole);
      await waitUntil(async () => {
        expect((await cluster.sendRequest(`${RBAC_PATH}/clusterroles`)).text).not.toContain('widgets');
        await hub.admin.reconcile('prod');
      });
    });
    await expect
      .poll(() => cluster.isAllowed('anyone', ['fleetgate:tier:developer:payments'], createWidgets))
      .toBe(true);
    // The sync run that an earlier grant triggered may still hold the cluster's lease.
    await waitUntil(() => hub.admin.reconcile('prod'));
    expect(await isAllowedByReview(clients.developer, createWidgets)).toBe(true);
    expect(await isAllowedByReview(clients.viewer, createWidgets)).toBe(false);
  });

  test('exec carries standard input and the exit code, and its arguments are not in the audit trail', async () => {
    const input = 'x'.repeat(3_000_000);
    expect(
      (await clients.debugger.runKubectl('-n payments exec -i web -- cat -phunter2', input)).stdout === input,
    ).toBe(true);
    expect((await clients.debugger.runKubectl('-n payments attach -i -q web', 'attached')).stdout).toBe('attached');
    expect((await clients.debugger.runKubectl('-n payments exec web -- exit 3')).code).toBe(3);
    const { stdout } = await hub.runCli(['audit', '--principal', 'debugger', '-o', 'json']);
    expect(stdout).toContain('/pods/web/exec');
    expect(stdout).not.toContain('hunter2');
  });

  test.each([
    ['WebSocket', 'true'],
    ['SPDY', 'false'],
  ])('port-forward works over %s', async (_, KUBECTL_PORT_FORWARD_WEBSOCKETS) => {
    const portForward = startKubectl(clients.debugger, '-n payments port-forward --address 127.0.0.1 web :80', {
      KUBECTL_PORT_FORWARD_WEBSOCKETS,
    });
    const port = await portForward.waitUntilReady(() => Number(/127\.0\.0\.1:(\d+)/.exec(portForward.getOutput())[1]));
    const socket = connect(port, '127.0.0.1');
    socket.write('ping');
    expect(String(await once(socket, 'data'))).toBe('ping');
    socket.destroy();
  });

  test('a watch, `logs -f` and an exec stream until their grant is revoked', async () => {
    const carol = await grantAccess('carol', GRANTS_BY_USER.admin);
    const [watch, logs, shell] = ['get configmaps --watch', 'logs -f web', 'exec -i web -- cat'].map((args) =>
      startKubectl(carol, `-n payments ${args}`),
    );
    await expect.poll(watch.getOutput).toContain('kube-root-ca.crt');
    await cluster.applyObjects({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { namespace: 'payments', name: 'fresh' },
    });
    shell.child.stdin.write('typed');
    await expect
      .poll(() => [watch, logs, shell].map((kubectl) => kubectl.getOutput()).join())
      .toMatch(/fresh.*still running.*typed/s);

    await carol.revokeGrant();
    await Promise.all([watch.exited, logs.exited, shell.exited]);
    await expect.poll(kubelet.countOpenStreams).toBe(0);
    expect((await carol.runKubectl('-n payments get pods')).stderr).toContain('has no live grant');
  });

  test("the cluster's own audit log names a user whose grant is to a group", async () => {
    const josé = await grantAccess('josé@example.com', GRANTS_BY_USER.viewer, 'oncall');
    const { headers } = await josé.sendRequest('/api/v1/namespaces/payments/pods');
    const event = await waitUntil(
      () => cluster.readAuditEvents().find(({ auditID }) => auditID === headers['audit-id']).impersonatedUser,
    );
    expect(event).toMatchObject({ username: 'fleetgate:group-member', uid: 'corp:josé@example.com' });
  });

  test('`--as` is rejected, even to a cluster-admin', async () => {
    expect((await clients['cluster-admin'].runKubectl('get --raw /api --as root')).stderr).toContain('Impersonate');
  });
});
