/** Derives a cluster's id and its EKS name from a kubeconfig context. */
import { hash } from 'node:crypto';
import type { ContextAddress } from './addresses.ts';

const MAX_ID_LENGTH = 63;
const HASH_SUFFIX_LENGTH = 6;

/** The context names that `aws eks update-kubeconfig` and eksctl write. */
const EKS_CONTEXT_PATTERNS = [
  /^arn:[\w-]+:eks:(?<region>[\w-]+):\d+:cluster\/(?<clusterName>[\w-]+)$/,
  /@(?<clusterName>[\w-]+)\.(?<region>[\w-]+)\.eksctl\.io$/,
];
const EKS_SERVER_PATTERN = /\.(?<region>[\w-]+)\.(eks\.amazonaws\.com|api\.aws)\b/;

export function parseEksContext({ name, server }: ContextAddress): { clusterName?: string; region?: string } {
  const serverFields = EKS_SERVER_PATTERN.exec(server)?.groups;
  const nameFields = EKS_CONTEXT_PATTERNS.map((pattern) => pattern.exec(name)?.groups).find(Boolean);
  return { ...serverFields, ...nameFields };
}

/**
 * Returns two ids for the cluster of `context`. `preferredId` is derived from the name. `uniqueId` also has a hash of
 * the server's address, and is used when several clusters have the same `preferredId`.
 */
export function deriveClusterIds(context: ContextAddress): { preferredId: string; uniqueId: string } {
  const slug = toSlug(parseEksContext(context).clusterName ?? context.name);
  const prefix = slug.slice(0, MAX_ID_LENGTH - HASH_SUFFIX_LENGTH - 1).replace(/-$/, '') || 'cluster';
  const uniqueId = `${prefix}-${hash('sha256', context.server).slice(0, HASH_SUFFIX_LENGTH)}`;
  const isSlugValid = slug.length > 0 && slug.length <= MAX_ID_LENGTH;
  return { preferredId: isSlugValid ? slug : uniqueId, uniqueId };
}

function toSlug(name: string): string {
  const unaccentedName = name.normalize('NFKD').replace(/\p{M}/gu, '');
  const words = unaccentedName.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  return words.join('-');
}
