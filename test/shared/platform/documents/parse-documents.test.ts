import fc from 'fast-check';
import { dump } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { decodeText } from '../../../../shared/platform/documents/decode-text.ts';
import { createLocator } from '../../../../shared/platform/documents/locate.ts';
import { parseDocuments } from '../../../../shared/platform/documents/parse-documents.ts';
import { generateText, ignoreInvalidInput, SEEDED_RUNS } from '../../../lab/properties.ts';

const YAML_TOKENS = ['&a ', '*a ', '<<: ', 'k: ', '- ', '[', ']', '{', '}', ',', '\n', '  ', '---\n', '!!set ', '"'];

const parseText = (text) => parseDocuments(text, 'f.yaml');
const buildLines = (lineCount, buildLine) =>
  Array.from({ length: lineCount }, (_, index) => buildLine(index)).join('\n');

const serializeAsYaml = (documents) => documents.map((document) => dump(document)).join('---\n');
const createJsonSerializer = (indent) => (documents) =>
  documents.map((document) => JSON.stringify(document, null, indent)).join('\n');

describe('documents', () => {
  const anyScalar = fc.oneof(fc.integer(), fc.string(), generateText(...'{}"\n-&*#: é\\'));
  const anyFieldValue = fc.oneof(anyScalar, fc.array(anyScalar));
  const anyDocument = fc.dictionary(fc.stringMatching(/^[a-z]{1,4}$/), anyFieldValue, { minKeys: 1 });
  const anyDocuments = fc
    .array(anyDocument, { minLength: 1, maxLength: 4 })
    .map((documents) => JSON.parse(JSON.stringify(documents)));
  const anySerializer = fc.constantFrom(serializeAsYaml, ...[0, 2, '\t'].map(createJsonSerializer));

  test('parse to the same values from every serialization and text encoding', () => {
    const anyEncoder = fc.constantFrom(
      (text) => Buffer.from(text),
      (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`),
      (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
      (text) => Buffer.from(`\n${text}\n\n`),
    );
    const property = fc.property(anyDocuments, anySerializer, anyEncoder, (documents, serializeAll, encodeText) => {
      expect(parseText(decodeText(encodeText(serializeAll(documents))))).toEqual(documents);
    });
    fc.assert(property, SEEDED_RUNS);
  });

  test('have each field located on a line that contains its name', () => {
    const property = fc.property(anyDocuments, anySerializer, (documents, serializeAll) => {
      const text = serializeAll(documents);
      const lines = text.split('\n');
      const findLineNumber = createLocator(text);
      for (const [index, document] of documents.entries()) {
        for (const field of Object.keys(document)) expect(lines[findLineNumber([index, field]) - 1]).toContain(field);
      }
    });
    fc.assert(property, SEEDED_RUNS);
  });

  test('have an absent field located at its nearest ancestor', () => {
    const findLineNumber = createLocator('kind: A\nrules:\n  - name: a\n  - name: b\n');
    expect(findLineNumber([0, 'rules', 1, 'verbs', 0])).toBe(4);
    expect(findLineNumber([0, 'rules', 2, 'name'])).toBe(2);
  });

  test('are either rejected or serializable, for any text', () => {
    const property = fc.property(generateText(...YAML_TOKENS), (text) => {
      JSON.stringify(ignoreInvalidInput(() => parseText(text)));
    });
    fc.assert(property, { ...SEEDED_RUNS, numRuns: 5000 });
  });

  test('retain an unquoted timestamp as a string', () => {
    expect(parseText('expiresAt: 2030-01-01T00:00:00Z')).toEqual([{ expiresAt: '2030-01-01T00:00:00Z' }]);
  });

  test('are rejected when they are nested too deeply', () => {
    expect(() => parseText('['.repeat(1e5))).toThrow('nesting exceeded');
  });
});

describe('aliases', () => {
  test('can give 10,000 clusters the same defaults and CA', () => {
    const defaults = `- &d {mode: scan, scanInterval: 5m, caBundle: ${'A'.repeat(2000)}}`;
    const clusters = buildLines(10_000, (index) => `- {<<: *d, server: "https://c${index}.example.com"}`);
    const [list] = parseText(`${defaults}\n${clusters}`);
    expect(list[10_000]).toMatchObject({ mode: 'scan', server: 'https://c9999.example.com' });
  });

  test.each([
    {
      description: 'expand exponentially',
      text: `- &a0 [x]\n${buildLines(40, (index) => `- &a${index + 1} [*a${index}, *a${index}]`)}`,
      message: 'expand it to over 16 MB',
    },
    {
      description: 'repeat a long string',
      text: `- &a ${'x'.repeat(1e5)}\n${buildLines(500, () => '- *a')}`,
      message: 'expand it to over 16 MB',
    },
    { description: 'refer to themselves', text: '&a [*a]', message: 'refer to themselves' },
    {
      description: 'nest too deeply',
      text: `- &a0 [x]\n${buildLines(200, (index) => `- &a${index + 1} [*a${index}]`)}`,
      message: 'more than 100 levels',
    },
    {
      description: 'merge too many keys',
      text: `- &a0 {k: 0}\n${buildLines(2000, (index) => `- &a${index + 1} {<<: *a${index}, k${index}: 0}`)}`,
      message: 'merge keys exceeded',
    },
  ])('that $description are rejected', ({ text, message }) => {
    expect(() => parseText(text)).toThrow(new RegExp(`^f.yaml.*${message}`));
  });
});
