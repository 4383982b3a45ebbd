import { onTestFinished } from 'vitest';
import { startTestHub } from '../../../lab/hub.ts';
import { buildClusterManifest, buildRbacList } from '../../../lab/manifests.ts';
import {
  buildClusterRole,
  buildClusterRoleBinding,
  buildGroup,
  buildRoleBinding,
  buildRule,
  buildServiceAccount,
  buildUser,
} from '../../../lab/rbac-objects.ts';
import { startTokenIssuer } from '../../../lab/token-issuer.ts';

export const LIST_PODS_ROLE = buildClusterRole('view', [buildRule(['list'], ['pods'])]);
export const LIST_PODS = { verb: 'list', resource: 'pods' };

/** Returns one line for each subject in the result of who-can or access. */
export function summarizeAccess({ clusters }) {
  return clusters.flatMap(({ clusterName, subjects }) =>
    subjects.map(({ issuer, name, via, namespace, binding }) =>
      [clusterName, issuer, name, via, namespace, binding].join(' '),
    ),
  );
}

/** Starts a hub with the pushed cluster `east`, and the managed cluster `west` on which alice has a grant. */
export async function startWhoCanHub() {
  const [hub, issuer] = await Promise.all([
    startTestHub({ only: ['review', 'admin'], auditor: ['corp:group:audit'] }),
    startTokenIssuer(),
  ]);

  /** Without `objects`, the cluster has no snapshot. */
  async function addCluster(name, objects?, spec = {}) {
    await hub.admin.apply([buildClusterManifest(name, spec, { site: name })]);
    if (objects) await hub.admin.putSnapshot(name, buildRbacList([LIST_PODS_ROLE, ...objects]));
  }

  await hub.admin.apply([issuer.buildManifest('corp')]);
  const eastBindings = [
    buildRoleBinding('pay', 'team', 'view', [buildUser('oidc:alice'), buildUser('alice'), buildServiceAccount('ci')]),
    buildClusterRoleBinding('sre', 'view', [buildGroup('sre')]),
  ];
  await addCluster('east', eastBindings, { identities: [{ issuer: 'corp', usernamePrefix: 'oidc:' }] });
  const tierBinding = buildRoleBinding('web', 'fleetgate-viewer', 'view', [buildGroup('fleetgate:tier:viewer:web')]);
  await addCluster('west', [tierBinding], { mode: 'managed' });
  await hub.admin.grant({
    name: 'oncall',
    subject: { issuer: 'corp', user: 'alice' },
    cluster: 'west',
    tier: 'viewer',
    namespace: 'web',
  });

  return {
    hub,
    issuer,
    /** Adds a cluster that is deleted when the current test ends. */
    async addTemporaryCluster(name, objects?) {
      await addCluster(name, objects);
      onTestFinished(() => hub.admin.delete('clusters', name));
    },
    stop: () => Promise.all([hub.stop(), issuer.stop()]),
  };
}
