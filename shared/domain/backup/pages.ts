import { decodeContinueToken, encodeContinueToken, MAX_PAGE_BYTES } from '../../platform/http/paging.ts';
import type { PageRange, PartitionPage } from '../../platform/table/operations.ts';
import type { Table } from '../../platform/table/table.ts';
import { createRuleSetRepository } from '../access-index/rule-set-repository.ts';
import { listCredentials, listDisabledAccounts } from '../accounts/repository.ts';
import { KINDS } from '../catalog/kinds.ts';
import { clusterKind } from '../clusters/kind.ts';
import { getEncryptedTokens } from '../clusters/repository.ts';
import { getQualifiedName, type Kind, toResourceRecord } from '../resources/kind.ts';
import { listResources } from '../resources/repository.ts';
import { listStoreCredentialPage } from '../secret-stores/repository.ts';
import type { BackupPage, BackupSections } from './schema.ts';
import { readSnapshotPage } from './snapshots.ts';

const ITEMS_PER_PAGE = 500;

interface BackupDependencies {
  table: Table;
  instanceId: string;
}

interface SectionPage {
  items: unknown[];
  nextCursor?: string;
}

interface Section {
  /** The field of a page that takes the section's items. */
  field: keyof BackupSections | 'snapshots';
  /** Reads the items that follow `cursor`, which is '' at the start of the section. */
  readItems(cursor: string): Promise<SectionPage>;
}

/** Reads all that a restore needs. A continue token holds `<index of a section>:<cursor in that section>`. */
export function createBackupReader({ table, instanceId }: BackupDependencies) {
  const ruleSets = createRuleSetRepository(table);
  const sections: Section[] = [
    ...KINDS.map((kind) => createSection('resources', (range) => listResourcePage(table, kind, range))),
    createSection('storeCredentials', (range) => listStoreCredentialPage(table, range)),
    createSection('credentials', (range) => listCredentials(table, range)),
    createSection('accounts', (range) => listDisabledAccounts(table, range)),
    { field: 'snapshots', readItems: (cursor) => readSnapshotPage(table, ruleSets, cursor) },
  ];
  const lastIndex = sections.length - 1;

  function buildContinueToken(sectionIndex: number, nextCursor: string | undefined): string | undefined {
    if (nextCursor) return encodeContinueToken(`${sectionIndex}:${nextCursor}`);
    return sectionIndex < lastIndex ? encodeContinueToken(`${sectionIndex + 1}:`) : undefined;
  }

  async function readPage(continueToken: string | undefined): Promise<BackupPage> {
    const position = /^(?<index>\d+):(?<cursor>.*)$/s.exec(decodeContinueToken(continueToken))?.groups;
    const sectionIndex = Math.min(Number(position?.index ?? 0), lastIndex);
    const section = sections[sectionIndex] as Section;
    const { items, nextCursor } = await section.readItems(position?.cursor ?? '');
    return { instanceId, [section.field]: items, metadata: { continue: buildContinueToken(sectionIndex, nextCursor) } };
  }

  return { readPage };
}

function createSection(
  field: keyof BackupSections,
  listPage: (range: PageRange) => Promise<PartitionPage<unknown>>,
): Section {
  return { field, readItems: async (after) => limitPageSize(await listPage({ after, limit: ITEMS_PER_PAGE })) };
}

/** Ends a page before the entry that reaches MAX_PAGE_BYTES. The first entry always stays, so that paging advances. */
function limitPageSize({ entries, nextCursor }: PartitionPage<unknown>): SectionPage {
  const items: unknown[] = [];
  let byteCount = 0;
  let lastCursor: string | undefined;
  for (const { cursor, value } of entries) {
    byteCount += Buffer.byteLength(JSON.stringify(value));
    if (items.length > 0 && byteCount >= MAX_PAGE_BYTES) return { items, nextCursor: lastCursor };
    items.push(value);
    lastCursor = cursor;
  }
  return { items, nextCursor };
}

/** Lists resources, each Cluster with its tokens. The tokens stay encrypted: the admin function cannot decrypt them. */
async function listResourcePage(table: Table, kind: Kind, range: PageRange) {
  const resources = await listResources(table, kind, range);
  // A Cluster has server fields only while the hub holds tokens for it.
  const clusters = kind.kind === clusterKind.kind ? resources.filter(({ serverFields }) => serverFields) : [];
  const clusterUids = clusters.map(({ metadata }) => metadata.uid);
  const tokens = await getEncryptedTokens(table.reader, clusterUids);
  const tokensByUid = new Map(clusterUids.map((uid, index) => [uid, tokens[index]]));

  const entries = resources.map((resource) => ({
    cursor: getQualifiedName(resource.metadata),
    value: { resource: toResourceRecord(kind, resource), tokens: tokensByUid.get(resource.metadata.uid) },
  }));
  return { entries, nextCursor: entries[range.limit - 1]?.cursor };
}
