/**
 * The access of one subject, across the fleet.
 *
 * Most subjects are bound in a few clusters. Their rows are inline in the subject record, so one read finds them.
 * Other rows go to posting lists, one for each rule set, so a query reads only the lists whose rules allow it.
 * The subject record names the posting lists and has a version for each shard of them, so a change reloads one shard.
 * Scans of different clusters change different fields of a subject record, and so never conflict.
 */
import { crc32 } from 'node:zlib';

/** A rule set, and the namespaces in which it is bound. */
export interface RuleSetAccess {
  ruleSetId: string;
  namespaces: string[];
}

/** The access of one subject in one cluster. It is valid only while `mappingId` is the cluster's current one. */
export interface AccessRow {
  cluster: string;
  mappingId: string;
  /** Sorted by `ruleSetId`. */
  access: RuleSetAccess[];
}

export interface SubjectRecord {
  subjectId: string;
  inlineRows: AccessRow[];
  /** The id of a posting list is that of its rule set, or one of OVERFLOW_POSTING_LISTS. */
  postingListIds: string[];
  /** A version covers that shard of every posting list. */
  shardVersions: { shard: string; version: string }[];
}

/**
 * These lists take the rows for which a subject record cannot name more posting lists. They are split by whether the
 * rule set allows the default request, so the default review reads no row that it does not return. The ids are literal.
 */
export const OVERFLOW_POSTING_LISTS = { allowsDefault: 'v*', deniesDefault: 'n*' };
export const OVERFLOW_POSTING_LIST_IDS = Object.values(OVERFLOW_POSTING_LISTS);

const POSTING_LIST_SHARD_COUNT = 32;

/** Returns the shard of a posting list that holds the row of `cluster`. */
export function getPostingListShard(cluster: string): string {
  return (crc32(cluster) % POSTING_LIST_SHARD_COUNT).toString(POSTING_LIST_SHARD_COUNT);
}

export function listRuleSetIds(row: AccessRow | undefined): string[] {
  return row?.access.map(({ ruleSetId }) => ruleSetId) ?? [];
}

/** Whether two rows of one cluster give the same access. Two absent rows are the same. */
export function isSameRow(a: AccessRow | undefined, b: AccessRow | undefined): boolean {
  if (!a || !b) return a === b;
  if (a.mappingId !== b.mappingId || a.access.length !== b.access.length) return false;
  return a.access.every((access, index) => isSameAccess(access, b.access[index] as RuleSetAccess));
}

function isSameAccess(a: RuleSetAccess, b: RuleSetAccess): boolean {
  if (a.ruleSetId !== b.ruleSetId || a.namespaces.length !== b.namespaces.length) return false;
  return a.namespaces.every((namespace, index) => namespace === b.namespaces[index]);
}
