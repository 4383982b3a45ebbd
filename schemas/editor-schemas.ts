import * as z from 'zod';
import { KINDS } from '../shared/domain/catalog/kinds.ts';

const JSON_SCHEMA_OPTIONS = { io: 'input', target: 'draft-7', unrepresentable: 'any' } as const;

/** Returns the text of each published JSON Schema by file name: one for each kind, and one that accepts any kind. */
export function buildEditorSchemas(): Record<string, string> {
  const textByFileName: Record<string, string> = { 'fleetgate.json': formatSchema(buildAnyKindSchema()) };
  for (const { kind, schema } of KINDS) {
    textByFileName[getFileName(kind)] = formatSchema({ title: kind, ...z.toJSONSchema(schema, JSON_SCHEMA_OPTIONS) });
  }
  return textByFileName;
}

function buildAnyKindSchema(): object {
  const kinds = KINDS.map(({ kind }) => kind);
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'A Fleetgate resource',
    type: 'object',
    required: ['kind'],
    properties: { kind: { enum: kinds } },
    allOf: kinds.map((kind) => ({
      if: { required: ['kind'], properties: { kind: { const: kind } } },
      // biome-ignore lint/suspicious/noThenProperty: `then` is a keyword of JSON Schema.
      then: { $ref: getFileName(kind) },
    })),
  };
}

function getFileName(kind: string): string {
  return `${kind.toLowerCase()}.json`;
}

function formatSchema(schema: object): string {
  return `${JSON.stringify(schema, null, 2)}\n`;
}
