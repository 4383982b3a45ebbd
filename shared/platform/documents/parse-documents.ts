import { CORE_SCHEMA, loadAll, Type, YAMLException } from 'js-yaml';
import { FleetgateError } from '../errors/fleetgate-error.ts';
import { validateAliasExpansion } from './alias-expansion.ts';
import { MAX_DEPTH } from './parse-json.ts';

/** YAML's merge key. The loader merges the value of any key that has this tag. An empty node's text is null. */
const MERGE_TYPE = new Type('tag:yaml.org,2002:merge', {
  kind: 'scalar',
  resolve: (text: string | null) => text === null || text === '<<',
});
/** This omits the default schema's timestamp type, since Kubernetes also reads an unquoted time as a string. */
const YAML_SCHEMA = CORE_SCHEMA.extend({ implicit: [MERGE_TYPE] });
/** The parser's default limit on merged keys is too low for a fleet whose clusters share their defaults. */
const PARSER_LIMITS = { maxDepth: MAX_DEPTH, maxTotalMergeKeys: 1_000_000 };

/** Converts consecutive JSON objects, as jq prints them, to one YAML document each. Line numbers do not change. */
export function toYamlStream(text: string): string {
  return text.trimStart().startsWith('{') ? text.replace(/(\}\s*\n)\{/g, '$1--- {') : text;
}

/**
 * Parses the documents of YAML or JSON text. An empty document is null. `source` names the text in an error.
 * A duplicate key is an error, unless `lastKeyWins` is set.
 */
export function parseDocuments(text: string, source: string, { lastKeyWins = false } = {}): unknown[] {
  try {
    const documents = loadAll(toYamlStream(text), null, { schema: YAML_SCHEMA, json: lastKeyWins, ...PARSER_LIMITS });
    const mayHaveAnchors = text.includes('&');
    const expansionError = mayHaveAnchors && validateAliasExpansion(documents, text.length);
    if (expansionError) throw new FleetgateError('TooLarge', `${source}: ${expansionError}`);
    return documents;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // The parser's own message quotes the text, which may contain a token.
    const location = error.mark ? `${source}:${error.mark.line + 1}` : source;
    throw new FleetgateError('Invalid', `${location}: is not valid YAML or JSON: ${error.reason}`);
  }
}
