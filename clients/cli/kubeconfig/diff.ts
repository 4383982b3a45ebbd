import { createHash } from 'node:crypto';
import { type Change, diffLines } from 'diff';
import { ENTRY_KINDS, type EntryKind, type YamlMapping } from '../../desktop/kubeconfig/kubeconfig.ts';
import { getWrittenFields } from '../../desktop/kubeconfig/ownership.ts';
import type { KubeconfigUpdate } from '../../desktop/kubeconfig/update.ts';
import { printYaml } from '../../desktop/kubeconfig/yaml-splice.ts';

/**
 * Formats a diff with one hunk for each changed entry, limited to the fields that `kubeconfig sync` writes.
 * A diff of the whole file would show the tokens on adjacent lines.
 */
export function formatKubeconfigDiff({ before, changes }: KubeconfigUpdate): string {
  const hunks: string[] = [];
  for (const kind of ENTRY_KINDS) {
    for (const [name, fields] of changes.entries[kind]) {
      const oldText = formatEntry(kind, name, before.entries[kind].get(name));
      hunks.push(formatHunk(`${kind}s`, oldText, formatEntry(kind, name, fields)));
    }
  }
  if (changes.currentContext !== undefined) {
    const oldText = formatCurrentContext(before.currentContext);
    hunks.push(formatHunk('current-context', oldText, formatCurrentContext(changes.currentContext)));
  }
  return hunks.length > 0 ? `--- ${before.source}\n+++ ${before.source}\n${hunks.join('')}` : '';
}

function formatEntry(kind: EntryKind, name: string, fields: YamlMapping | undefined): string {
  return fields ? printYaml({ name, [kind]: abbreviateCa(getWrittenFields(fields)) }) : '';
}

function formatCurrentContext(name: string): string {
  return name ? printYaml({ 'current-context': name }) : '';
}

function formatHunk(title: string, oldText: string, newText: string): string {
  const blocks = diffLines(oldText, newText).map((change) => change.value.replace(/^(?=.)/gm, getLinePrefix(change)));
  return `@@ ${title} @@\n${blocks.join('')}`;
}

function getLinePrefix({ added, removed }: Change): string {
  if (added) return '+';
  return removed ? '-' : ' ';
}

/** Replaces the CA data in `fields` with a prefix of its digest. */
function abbreviateCa(fields: YamlMapping): YamlMapping {
  const caData = fields['certificate-authority-data'];
  if (typeof caData !== 'string') return fields;
  const digest = createHash('sha256').update(caData, 'base64').digest('hex').slice(0, 16);
  return { ...fields, 'certificate-authority-data': `(sha256 ${digest})` };
}
