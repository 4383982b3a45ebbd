/**
 * Deleting a Cluster ends the hub's activity in that cluster. Other resources that trust the cluster are not deleted,
 * so the response lists them.
 */
import * as z from 'zod';
import type { Table } from '../../platform/table/table.ts';
import { clusterKind } from '../clusters/kind.ts';
import { INSTANCE_LABEL, KIND_LABEL } from '../clusters/managed-objects.ts';
import type { Cluster } from '../clusters/schema.ts';
import { federationAuthorizationKind } from '../federation/authorization-schema.ts';
import { federationServerKind } from '../federation/server-schema.ts';
import { grantKind } from '../grants/kind.ts';
import { issuerKind } from '../identity/kind.ts';
import type { Issuer } from '../identity/schema.ts';
import { getQualifiedName, type Resource } from '../resources/kind.ts';
import { listResources } from '../resources/repository.ts';
import { clusterSecretStoreKind, secretStoreKind } from '../secret-stores/schema.ts';
import { isClusterIssuer, isClusterUrl, isHostedByCluster, listSignerIds } from './cluster-matchers.ts';

export const residualReferencesSchema = z.object({
  remainingTrust: z
    .array(
      z.object({
        kind: z.string(),
        name: z.string(),
        reason: z.string().describe('What it does, in words that follow its name, where "its" means the cluster\'s'),
      }),
    )
    .describe('The resources that still trust the cluster'),
  uninstall: z.string().describe("The command that removes the bootstrap's objects, which the hub has no right to do"),
});

export type ResidualReferences = z.output<typeof residualReferencesSchema>;
type ResidualReference = ResidualReferences['remainingTrust'][number];

export async function findResidualReferences(
  { table, instanceId }: { table: Table; instanceId: string },
  cluster: Cluster,
): Promise<ResidualReferences> {
  const issuers = (await listResources(table, issuerKind)).filter((issuer) => isClusterIssuer(cluster, issuer));
  const issuerNames = new Set(issuers.map(({ metadata }) => metadata.name));
  const federationTrust = await findFederationTrust(table, cluster, issuers);
  const remainingTrust = [
    ...issuers.map(buildIssuerReference),
    ...(await findGrantReferences(table, cluster, issuerNames)),
    ...(await findClusterReferences(table, cluster, issuerNames)),
    ...federationTrust.references,
    ...(await findAuthorizationReferences(table, federationTrust.issuerNames)),
    ...(await findSecretStoreReferences(table, cluster)),
  ];
  const selector = `${INSTANCE_LABEL}=${instanceId},${KIND_LABEL}=bootstrap`;
  return { remainingTrust, uninstall: `kubectl delete namespaces,clusterrolebindings,clusterroles -l ${selector}` };
}

function buildReference({ kind, metadata }: Resource, reason: string): ResidualReference {
  return { kind, name: getQualifiedName(metadata), reason };
}

function buildIssuerReference(issuer: Issuer): ResidualReference {
  const credentials = issuer.spec.type === 'x509' ? 'the certificates of its CA' : "its ServiceAccounts' tokens";
  return buildReference(issuer, `accepts ${credentials}`);
}

/** Finds the Grants on other clusters whose subject belongs to one of `issuerNames`. */
async function findGrantReferences(table: Table, cluster: Cluster, issuerNames: ReadonlySet<string>) {
  if (issuerNames.size === 0) return [];
  const grants = await listResources(table, grantKind);
  return grants
    .filter(({ spec }) => spec.cluster !== cluster.metadata.name && issuerNames.has(spec.subject.issuer))
    .map((grant) => buildReference(grant, `lets Issuer ${grant.spec.subject.issuer} into ${grant.spec.cluster}`));
}

/** Finds the other Clusters whose pusher belongs to one of `issuerNames`. */
async function findClusterReferences(table: Table, cluster: Cluster, issuerNames: ReadonlySet<string>) {
  if (issuerNames.size === 0) return [];
  const references: ResidualReference[] = [];
  for (const otherCluster of await listResources(table, clusterKind)) {
    const issuerName = otherCluster.spec.pusher?.issuer;
    if (otherCluster.metadata.name === cluster.metadata.name || !issuerName || !issuerNames.has(issuerName)) continue;
    references.push(buildReference(otherCluster, `takes snapshots from Issuer ${issuerName}`));
  }
  return references;
}

/**
 * Finds the FederationServers that trust the cluster, and the names under which they do. A trusted issuer matches if it
 * has the cluster's name, is hosted by the cluster, or has the same signer as one of `clusterIssuers`.
 */
async function findFederationTrust(table: Table, cluster: Cluster, clusterIssuers: Issuer[]) {
  const signerIds = new Set(clusterIssuers.flatMap(({ spec }) => listSignerIds(spec)));
  const references: ResidualReference[] = [];
  const issuerNames = new Set<string>();
  for (const server of await listResources(table, federationServerKind)) {
    for (const issuer of server.spec.trustedIssuers ?? []) {
      const hasSameSigner = signerIds.size > 0 && listSignerIds(issuer).some((id) => signerIds.has(id));
      if (issuer.name !== cluster.metadata.name && !isHostedByCluster(cluster, issuer) && !hasSameSigner) continue;
      issuerNames.add(issuer.name);
      references.push(buildReference(server, `trusts its workloads as issuer ${issuer.name}`));
    }
  }
  return { references, issuerNames };
}

/** Finds the FederationAuthorizations whose identity belongs to one of `federatedIssuerNames`. */
async function findAuthorizationReferences(table: Table, federatedIssuerNames: ReadonlySet<string>) {
  if (federatedIssuerNames.size === 0) return [];
  const references: ResidualReference[] = [];
  for (const authorization of await listResources(table, federationAuthorizationKind)) {
    const { kubernetes, oidc } = authorization.spec.identity;
    const issuerName = (kubernetes ?? oidc)?.issuer;
    if (!issuerName || !federatedIssuerNames.has(issuerName)) continue;
    references.push(buildReference(authorization, `gives secrets to issuer ${issuerName}`));
  }
  return references;
}

/** Finds the secret stores of both kinds that read from the cluster's API server. */
async function findSecretStoreReferences(table: Table, cluster: Cluster) {
  const clusterStores = await listResources(table, clusterSecretStoreKind);
  const namespacedStores = await listResources(table, secretStoreKind);
  return [...clusterStores, ...namespacedStores]
    .filter(({ spec }) => isClusterUrl(cluster, spec.provider.kubernetes?.server.url))
    .map((store) => buildReference(store, 'serves its Secrets'));
}
