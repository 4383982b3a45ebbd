/** Converts a review to a page that fits a model's context: it has no CAs or endpoints, and every list is bounded. */
import * as z from 'zod';
import type { Scope } from '../rbac/scope.ts';
import { buildContextNames } from '../reviews/context-names.ts';
import type { ReviewSpec } from '../reviews/protocol.ts';
import type { ClusterEntry, SelfClusterAccessReview } from '../reviews/response-schema.ts';

/** Returns one page of a review, for the user on whose behalf the model acts. */
export type RunReview = (spec: ReviewSpec) => Promise<SelfClusterAccessReview>;

interface TargetLimits {
  maxNamespaces: number;
  maxLabels: number;
}

/** About 3,000 tokens. */
const MAX_PAGE_CHARACTERS = 12_000;
const LIST_LIMITS: TargetLimits = { maxNamespaces: 5, maxLabels: 8 };
const SINGLE_CLUSTER_LIMITS: TargetLimits = { maxNamespaces: 100, maxLabels: 20 };

const SCOPE_FIELDS = {
  allNamespaces: z.boolean(),
  namespaces: z.array(z.string()).optional(),
  moreNamespaces: z.int().optional().describe('At least this many are not shown'),
};

const targetSchema = z.object({
  name: z.string(),
  displayName: z.string().optional(),
  context: z.string().describe('Its context in a kubeconfig that `fleetgate kubeconfig sync` wrote'),
  via: z.enum(['direct', 'proxy']),
  ...SCOPE_FIELDS,
  proxyRoute: z
    .object({ context: z.string(), ...SCOPE_FIELDS })
    .optional()
    .describe('A second way in, with its own rights'),
  labels: z.record(z.string(), z.string()).optional(),
  moreLabels: z.int().optional(),
  stale: z.literal(true).optional().describe("The hub's copy of this cluster's permissions is out of date"),
});

export const targetPageSchema = z.object({
  clusters: z.array(targetSchema),
  continue: z.string().optional().describe('There may be more: call again with this and the same other arguments'),
});

type Target = z.output<typeof targetSchema>;

export async function findTargets(runReview: RunReview, spec: ReviewSpec): Promise<z.output<typeof targetPageSchema>> {
  const { status, metadata } = await runReview(spec);
  const limits = spec.clusterName ? SINGLE_CLUSTER_LIMITS : LIST_LIMITS;
  const targets = status.clusters.map((entry) => toTarget(entry, limits));
  const fittingCount = countFittingTargets(targets);
  // Only the hub can create the token that continues after a certain cluster, so a long page is requested again.
  if (fittingCount < Math.min(targets.length, spec.limit ?? Infinity)) {
    return findTargets(runReview, { ...spec, limit: fittingCount });
  }
  return { clusters: targets, continue: metadata.continue || undefined };
}

/** The first target always fits, so that paging makes progress. */
function countFittingTargets(targets: Target[]): number {
  let characterCount = 0;
  for (const [index, target] of targets.entries()) {
    characterCount += JSON.stringify(target).length;
    if (index > 0 && characterCount > MAX_PAGE_CHARACTERS) return index;
  }
  return targets.length;
}

function toTarget(entry: ClusterEntry, { maxNamespaces, maxLabels }: TargetLimits): Target {
  const { clusterName: name, displayName, via, proxyRoute, stale } = entry;
  const contexts = buildContextNames(name);
  const labels = Object.entries(entry.labels);
  return {
    name,
    displayName: displayName === name ? undefined : displayName,
    context: contexts.main,
    via,
    ...truncateScope(entry, maxNamespaces),
    proxyRoute: proxyRoute && { context: contexts.proxy, ...truncateScope(proxyRoute, maxNamespaces) },
    labels: labels.length > 0 ? Object.fromEntries(labels.slice(0, maxLabels)) : undefined,
    moreLabels: countOmitted(labels, maxLabels),
    stale: stale || undefined,
  };
}

function truncateScope({ allNamespaces, namespaces }: Scope, maxNamespaces: number) {
  if (allNamespaces) return { allNamespaces };
  return {
    allNamespaces,
    namespaces: namespaces.slice(0, maxNamespaces),
    moreNamespaces: countOmitted(namespaces, maxNamespaces),
  };
}

/** Returns undefined in place of 0, so that the field is absent from the JSON. */
function countOmitted(items: readonly unknown[], maxCount: number): number | undefined {
  return items.length > maxCount ? items.length - maxCount : undefined;
}
