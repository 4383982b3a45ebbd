import { buildClusterRoleBinding, buildGroup } from '../../lab/rbac-objects.ts';
import { sendRequestExpectingOk } from '../../lab/request.ts';
import { waitUntil } from '../../lab/wait-until.ts';

/** Makes the cluster's keys public, and returns a `trustedIssuers` entry that uses discovery and the cluster's CA. */
export async function trustByDiscovery(cluster, name: string) {
  await cluster.applyObjects(
    buildClusterRoleBinding('discovery', 'system:service-account-issuer-discovery', [
      buildGroup('system:unauthenticated'),
    ]),
  );
  await waitUntil(() => sendRequestExpectingOk(`${cluster.url}/openid/v1/jwks`, { ca: cluster.ca }));
  return { name, issuerURL: cluster.url, caBundle: btoa(cluster.ca) };
}
