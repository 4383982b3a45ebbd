/**
 * The compact forms in which the table holds the index. They must not change without a migration: a shard's id is a
 * hash of its stored form, and the stored size of a row decides whether it is inline.
 */

import type { Fields } from '../../platform/table/item.ts';
import type { BoundSubject, IdentityMapping } from '../clusters/identity-mapping.ts';
import type { IndexManifest } from './manifest.ts';
import type { SnapshotShard } from './snapshot-shard.ts';
import type { AccessRow, RuleSetAccess, SubjectRecord } from './subject-record.ts';

type StoredAccess = [ruleSetId: string, namespaces: string[]];
type StoredInlineRow = [mappingId: string, access: StoredAccess[]];
export type StoredPostingRow = [cluster: string, mappingId: string, access: StoredAccess[]];

type StoredSubject = [kind: BoundSubject['kind'], name: string];

export interface StoredShard {
  roles: [path: string, ruleSetId: string][];
  bindings: [namespace: string, name: string, rolePath: string, subjects: StoredSubject[]][];
}

export interface StoredManifest {
  uid: string;
  mappings: IdentityMapping[];
  sources: { name: string; takenAt: number; shards: string[] }[];
  spareShards: string[];
  unsettled?: [subjectId: string, postingListIds: string[]][];
}

/** The fields of a subject record. A cluster's name follows ROW_FIELD_PREFIX, and a shard VERSION_FIELD_PREFIX. */
export const POSTING_LISTS_FIELD = 'lanes';
export const ROW_FIELD_PREFIX = 'c:';
export const VERSION_FIELD_PREFIX = 'v:';

function encodeAccess({ ruleSetId, namespaces }: RuleSetAccess): StoredAccess {
  return [ruleSetId, namespaces];
}

function decodeAccess([ruleSetId, namespaces]: StoredAccess): RuleSetAccess {
  return { ruleSetId, namespaces };
}

export function encodeInlineRow({ mappingId, access }: AccessRow): string {
  return JSON.stringify([mappingId, access.map(encodeAccess)] satisfies StoredInlineRow);
}

function decodeInlineRow(cluster: string, json: string): AccessRow {
  const [mappingId, access]: StoredInlineRow = JSON.parse(json);
  return { cluster, mappingId, access: access.map(decodeAccess) };
}

export function encodePostingRow({ cluster, mappingId, access }: AccessRow): StoredPostingRow {
  return [cluster, mappingId, access.map(encodeAccess)];
}

export function decodePostingRow([cluster, mappingId, access]: StoredPostingRow): AccessRow {
  return { cluster, mappingId, access: access.map(decodeAccess) };
}

export function decodeSubjectRecord(subjectId: string, fields: Fields = {}): SubjectRecord {
  const postingListIds = (fields[POSTING_LISTS_FIELD] ?? []) as string[];
  const record: SubjectRecord = { subjectId, inlineRows: [], postingListIds, shardVersions: [] };
  for (const [name, value] of Object.entries(fields)) {
    if (name.startsWith(VERSION_FIELD_PREFIX)) {
      record.shardVersions.push({ shard: name.slice(VERSION_FIELD_PREFIX.length), version: String(value) });
    } else if (name.startsWith(ROW_FIELD_PREFIX)) {
      record.inlineRows.push(decodeInlineRow(name.slice(ROW_FIELD_PREFIX.length), String(value)));
    }
  }
  return record;
}

export function encodeShard({ roles, bindings }: SnapshotShard): StoredShard {
  return {
    roles: roles.map(({ path, ruleSetId }) => [path, ruleSetId]),
    bindings: bindings.map(({ namespace, name, rolePath, subjects }) => [
      namespace,
      name,
      rolePath,
      subjects.map((subject) => [subject.kind, subject.name]),
    ]),
  };
}

export function decodeShard({ roles, bindings }: StoredShard): SnapshotShard {
  return {
    roles: roles.map(([path, ruleSetId]) => ({ path, ruleSetId })),
    bindings: bindings.map(([namespace, name, rolePath, subjects]) => ({
      namespace,
      name,
      rolePath,
      subjects: subjects.map(([kind, subjectName]) => ({ kind, name: subjectName })),
    })),
  };
}

export function encodeManifest(manifest: IndexManifest): StoredManifest {
  const { uid, mappings, sources, unreferencedShardIds, pendingSubjects } = manifest;
  return {
    uid,
    mappings,
    sources: sources.map(({ name, takenAt, shardIds }) => ({ name, takenAt, shards: shardIds })),
    spareShards: unreferencedShardIds,
    unsettled: pendingSubjects?.map(({ subjectId, postingListIds }) => [subjectId, postingListIds]),
  };
}

export function decodeManifest({ uid, mappings, sources, spareShards, unsettled }: StoredManifest): IndexManifest {
  return {
    uid,
    mappings,
    sources: sources.map(({ name, takenAt, shards }) => ({ name, takenAt, shardIds: shards })),
    unreferencedShardIds: spareShards,
    pendingSubjects: unsettled?.map(([subjectId, postingListIds]) => ({ subjectId, postingListIds })),
  };
}
