import { startTestHub } from '../lab/hub.ts';
import { buildClusterManifest, buildRbacList } from '../lab/manifests.ts';
import { buildClusterRole, buildRoleBinding, buildRule, buildUser } from '../lab/rbac-objects.ts';
import { startTokenIssuer } from '../lab/token-issuer.ts';

/**
 * Starts a hub on which alice has access to `prod` and `staging`, bob to `lab`, and carol to no cluster. The clusters are
 * pushed snapshots, with no API server.
 */
export async function startPushedFleet() {
  const [hub, tokenIssuer] = await Promise.all([startTestHub(), startTokenIssuer()]);
  const issuer = tokenIssuer.buildManifest('corp', { reviewAudiences: ['kubernetes'] });

  async function addCluster(name, viewer) {
    const identities = [{ issuer: 'corp', login: { oidc: { clientID: 'kubernetes' } } }];
    await hub.admin.apply([buildClusterManifest(name, { identities }, { env: name })]);
    const items = [
      buildClusterRole('view', [buildRule(['list'], ['pods'])]),
      buildRoleBinding('pay', 'team', 'view', [buildUser(viewer)]),
    ];
    await hub.admin.putSnapshot(name, buildRbacList(items));
  }

  await hub.admin.apply([issuer]);
  await Promise.all([addCluster('prod', 'alice'), addCluster('staging', 'alice'), addCluster('lab', 'bob')]);
  const [alice, bob, carol] = await Promise.all(['alice', 'bob', 'carol'].map((sub) => tokenIssuer.signToken({ sub })));
  return {
    hub,
    issuer,
    signToken: tokenIssuer.signToken,
    tokens: { alice, bob, carol },
    addCluster,
    stop: () => Promise.all([hub.stop(), tokenIssuer.stop()]),
  };
}
