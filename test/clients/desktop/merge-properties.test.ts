import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Document, parse, visit } from 'yaml';
import { mergeKubeconfig } from '../../../clients/desktop/kubeconfig/merge.ts';

const ENTRY_KINDS = ['cluster', 'context', 'user'];

/** Strings that YAML requires quotes or escapes for. */
const SPECIAL_STRINGS = [
  'no',
  '0123',
  '1e3',
  '~',
  'a: b',
  '# x',
  'x #y',
  '- x',
  '[}',
  "it's",
  '"',
  'a\nb\n',
  'a\n\n# b',
  '',
];

const stringArbitrary = fc.oneof(fc.constantFrom(...SPECIAL_STRINGS), fc.stringMatching(/^[a-z ]{1,8}$/));
const keyArbitrary = fc.stringMatching(/^x-[a-z]{1,3}$/);
const { value: valueArbitrary } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.oneof(stringArbitrary, fc.nat(), fc.boolean(), fc.constant(null)),
    fc.array(tie('value'), { maxLength: 2 }),
    fc.dictionary(keyArbitrary, tie('value'), { maxKeys: 2, noNullPrototype: true }),
  ),
}));
const fieldsArbitrary = fc.dictionary(keyArbitrary, valueArbitrary, { maxKeys: 3, noNullPrototype: true });

function buildForeignListArbitrary(kind) {
  return fc
    .array(fieldsArbitrary, { maxLength: 3 })
    .map((fieldsList) => fieldsList.map((fields, index) => ({ name: `foreign-${index}`, [kind]: fields })));
}

const foreignContentArbitrary = fc.record(
  {
    clusters: buildForeignListArbitrary('cluster'),
    'x-top': valueArbitrary,
    contexts: buildForeignListArbitrary('context'),
    users: buildForeignListArbitrary('user'),
  },
  { requiredKeys: [], noNullPrototype: true },
);
const layoutArbitrary = fc.record({
  style: fc.constantFrom('block', 'mixed', 'flow', 'json', 'one-line json'),
  indent: fc.constantFrom(2, 4),
  indentSeq: fc.boolean(),
  crlf: fc.boolean(),
  randomBits: fc.array(fc.boolean(), { minLength: 7, maxLength: 7 }),
});

/** A series of merges, each of which has a server for each cluster name. */
const mergesArbitrary = fc.array(fc.dictionary(fc.constantFrom('a', 'b', 'no', '0123'), stringArbitrary), {
  minLength: 1,
  maxLength: 4,
});

// The tests serialize and parse with the `yaml` package, which is independent of the js-yaml that the merge uses.
const parseYaml = (text) => parse(text, { version: '1.1' }) ?? {};

function formatKubeconfig(content, { style, indent, indentSeq, crlf, randomBits }) {
  if (style === 'json') return JSON.stringify(content, null, indent);
  if (style === 'one-line json') return JSON.stringify(content);

  const document = new Document(content, { version: '1.1' });
  let bitCount = 0;
  const takeRandomBit = () => randomBits[bitCount++ % randomBits.length];
  visit(document, {
    Collection(key, node) {
      node.flow = node.items.length === 0 || style === 'flow' || (style === 'mixed' && takeRandomBit());
      if (typeof key === 'number' && takeRandomBit()) node.commentBefore = ` note ${bitCount}, [with] {marks}`;
      if (takeRandomBit()) node.anchor = `anchor${bitCount}`;
    },
  });
  const text = document.toString({ indent, indentSeq, directives: false });
  return crlf ? text.replaceAll('\n', '\r\n') : text;
}

function mergeServers(existing, serverByName) {
  const servers = Object.entries(serverByName).map(([name, server]) => ({ name, server: `s${server}` }));
  const incoming = JSON.stringify({
    clusters: servers.map(({ name, server }) => ({ name, cluster: { server } })),
    contexts: servers.map(({ name }) => ({ name, context: { cluster: name, user: name } })),
    users: servers.map(({ name, server }) => ({ name, user: { exec: { command: 'x', args: [server] } } })),
  });
  return mergeKubeconfig(existing, incoming, { owner: 'hub' });
}

describe('any series of merges into any kubeconfig', () => {
  it('never changes a foreign entry, comment or anchor, and leaves exactly the desired entries', () => {
    fc.assert(
      fc.property(foreignContentArbitrary, layoutArbitrary, mergesArbitrary, (content, layout, merges) => {
        const originalText = formatKubeconfig(content, layout);
        const before = parseYaml(originalText);
        let text = originalText;
        for (const serverByName of merges) {
          text = mergeServers(text, serverByName);
          const after = parseYaml(text);
          for (const kind of ENTRY_KINDS) {
            const entries = after[`${kind}s`] ?? [];
            const foreignEntries = entries.filter(({ name }) => name.startsWith('foreign'));
            const ownedNames = entries.slice(foreignEntries.length).map(({ name }) => name);
            expect(foreignEntries).toEqual(before[`${kind}s`] ?? []);
            expect(ownedNames.sort()).toEqual(Object.keys(serverByName).sort());
          }
          for (const [name, server] of Object.entries(serverByName)) {
            expect(after.clusters.find((entry) => entry.name === name).cluster.server).toBe(`s${server}`);
          }
          expect(after['x-top']).toEqual(before['x-top']);
          for (const comment of originalText.match(/# note \d+, .*/g) ?? []) expect(text).toContain(comment);
          if (layout.style.endsWith('json')) expect(JSON.parse(text)).toEqual(after);
          expect(mergeServers(text, serverByName)).toBe(text);
        }
      }),
      { numRuns: 200 },
    );
  });

  it('restores the original bytes when the merged entries are removed', () => {
    const nonEmptyContentArbitrary = foreignContentArbitrary.filter((content) =>
      ENTRY_KINDS.every((kind) => content[`${kind}s`]?.length),
    );
    const multiLineLayoutArbitrary = layoutArbitrary.filter(({ style }) => style === 'block' || style === 'json');
    fc.assert(
      fc.property(nonEmptyContentArbitrary, multiLineLayoutArbitrary, mergesArbitrary, (content, layout, merges) => {
        const originalText = formatKubeconfig({ 'current-context': 'foreign-0', ...content }, layout);
        let text = originalText;
        for (const serverByName of merges) text = mergeServers(text, serverByName);
        expect(mergeServers(text, {}).trimEnd()).toBe(originalText.trimEnd());
      }),
    );
  });
});
