import pMap from 'p-map';
import { decodeContinueToken, encodeContinueToken } from '../../platform/http/paging.ts';
import type { Reader } from '../../platform/table/reader.ts';
import type { Table } from '../../platform/table/table.ts';
import { listEffectiveBindings, listShardIds } from '../access-index/manifest.ts';
import { getIndexManifest, requireSnapshotShards } from '../access-index/manifest-repository.ts';
import { describeExternalAuthorizer } from '../clusters/external-authorizer.ts';
import type { BoundSubject } from '../clusters/identity-mapping.ts';
import { clusterKind } from '../clusters/kind.ts';
import { getCapabilities } from '../clusters/modes.ts';
import { listClusters } from '../clusters/repository.ts';
import type { Cluster } from '../clusters/schema.ts';
import type { ClusterStatus } from '../clusters/status-schema.ts';
import type { Persisted } from '../resources/kind.ts';
import type { Registry } from '../resources/registry.ts';
import type { ResourceResponse } from '../resources/results.ts';
import type { ReviewUser } from '../reviews/response-schema.ts';
import { mergeFindings } from './merge-findings.ts';
import { findPrefixMismatches, type PrefixMismatch } from './prefixes.ts';
import type { ExclusionReason, ExclusionReasonPage } from './schema.ts';

const CLUSTERS_PER_PAGE = 50;
const CLUSTER_CONCURRENCY = 8;

interface ExclusionDependencies {
  table: Table;
  registry: Registry;
}

interface ExclusionOptions {
  /** Whose reviews to explain. Default: anyone's. */
  user?: ReviewUser;
  clusterName?: string;
  continueToken?: string;
}

/** Explains why reviews may exclude the cluster `clusterName`, or else each of one page of clusters. */
export async function explainExclusions(
  { table, registry }: ExclusionDependencies,
  { user, clusterName, continueToken }: ExclusionOptions,
): Promise<ExclusionReasonPage> {
  const storedClusters = clusterName
    ? [await registry.requireResource(clusterKind, clusterName)]
    : await listClusters(table, { after: decodeContinueToken(continueToken), limit: CLUSTERS_PER_PAGE });
  const clusters = (await registry.buildResponses(clusterKind, storedClusters)) as ResourceResponse<
    Cluster,
    ClusterStatus
  >[];

  async function explainCluster(cluster: ResourceResponse<Cluster, ClusterStatus>): Promise<ExclusionReason[]> {
    const reasons = await findRbacReasons(table.reader, cluster, user);
    const authorizerMessage = describeExternalAuthorizer(cluster, cluster.status);
    if (authorizerMessage) reasons.push({ cause: 'authorizer', level: 'warning', message: authorizerMessage });
    return reasons.map((reason) => ({ ...reason, names: [cluster.metadata.name] }));
  }

  const reasonsByCluster = await pMap(clusters, explainCluster, { concurrency: CLUSTER_CONCURRENCY });
  const nextCursor = clusters[CLUSTERS_PER_PAGE - 1]?.metadata.name;
  return {
    items: mergeFindings(reasonsByCluster.flat()),
    examined: clusters.length,
    metadata: { continue: nextCursor && encodeContinueToken(nextCursor) },
  };
}

/** Removes the names and the number of clusters from a page, and its continue token, which contains a name. */
export function redactClusters({ items }: ExclusionReasonPage): ExclusionReasonPage {
  return { items: items.map(({ names, ...reason }) => reason), metadata: {} };
}

async function findRbacReasons(reader: Reader, cluster: Persisted<Cluster>, user?: ReviewUser) {
  const { identities = [] } = cluster.spec;
  const relevantIdentities = identities.filter(({ issuer }) => !user || issuer === user.issuer);
  const reasons: ExclusionReason[] = [];

  if (relevantIdentities.length === 0) {
    // A cluster that accepts grants is usable without identities.
    if (user || !getCapabilities(cluster.spec).acceptsGrants) reasons.push(describeMissingIdentity(user));
    return reasons;
  }

  const subjects = await listIndexedSubjects(reader, cluster);
  if (!subjects) {
    const message = "the hub has not read the cluster's RBAC yet";
    if (user) reasons.push({ cause: 'not-scanned', level: 'warning', message });
    return reasons;
  }

  for (const identity of relevantIdentities) {
    const mismatches = findPrefixMismatches(identity, identities, subjects, user);
    reasons.push(...mismatches.map((mismatch) => describePrefixMismatch(mismatch, identity.issuer, user)));
  }
  return reasons;
}

/** Returns undefined if the index has no source for this registration of the cluster. */
async function listIndexedSubjects(reader: Reader, cluster: Persisted<Cluster>): Promise<BoundSubject[] | undefined> {
  const { name, uid } = cluster.metadata;
  const manifest = await getIndexManifest(reader, name);
  if (manifest?.uid !== uid || manifest.sources.length === 0) return undefined;
  const shards = await requireSnapshotShards(reader, name, listShardIds(manifest.sources));
  return listEffectiveBindings(manifest.sources, shards).flatMap(({ binding }) => binding.subjects);
}

function describeMissingIdentity(user?: ReviewUser): ExclusionReason {
  const missingIssuer = user ? `issuer ${user.issuer}` : 'issuer';
  return {
    cause: 'identity',
    level: 'warning',
    message: `the Cluster's identities name no ${missingIssuer}, so its RBAC lists nobody`,
    advice: "If the API server accepts an issuer's tokens, add that issuer and its prefixes to spec.identities.",
  };
}

function describePrefixMismatch(mismatch: PrefixMismatch, issuer: string, user?: ReviewUser): ExclusionReason {
  const { field, configuredPrefix, boundPrefix } = mismatch;
  const subjects = describeSubjects(field, user);
  const actual = describePrefix(boundPrefix);
  const expected = describePrefix(configuredPrefix);
  return {
    cause: 'prefix',
    level: user ? 'problem' : 'warning',
    message: `prefix mismatch: bindings name ${subjects} with ${actual}, but the Cluster's ${field} expects ${expected}`,
    advice:
      `If the API server adds ${actual}, set ${field}: "${boundPrefix}" for issuer ${issuer} in the Cluster's ` +
      'identities. Otherwise the bindings are wrong, and the cluster ignores them too.',
  };
}

function describeSubjects(field: PrefixMismatch['field'], user?: ReviewUser): string {
  if (field === 'usernamePrefix') return user?.username ?? 'users';
  return user ? 'a group of theirs' : 'groups';
}

function describePrefix(prefix: string): string {
  return prefix ? `the prefix "${prefix}"` : 'no prefix';
}
