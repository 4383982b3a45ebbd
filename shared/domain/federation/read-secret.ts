import { isUtf8 } from 'node:buffer';
import { decodeText } from '../../platform/documents/decode-text.ts';
import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import { getPropertyText, isJson } from '../secret-stores/adapters/json-text.ts';
import { createNoSuchVersionError } from '../secret-stores/providers/errors.ts';
import type { Secret, StoreClient } from '../secret-stores/providers/store-client.ts';
import type { RemoteRef, SecretResponse } from './protocol.ts';

/** This is the only code in the broker that responds with 404. */
export async function readSecret(client: StoreClient, { key, property, version }: RemoteRef): Promise<SecretResponse> {
  const secret = await client.readSecret(key, version);
  if (secret === undefined) {
    // Most stores report a missing version in the same way as a missing secret.
    if (version && (await client.readSecret(key)) !== undefined) throw createNoSuchVersionError();
    throw new FleetgateError('NotFound', 'the store has no such secret', { reason: 'secret-absent' });
  }
  const value = property ? extractProperty(secret, property) : serializeSecret(secret);
  if (typeof value === 'string') return { value };
  return isUtf8(value) ? { value: value.toString() } : { value: value.toString('base64'), encoding: 'base64' };
}

function serializeSecret(secret: Secret): string | Buffer {
  if (!(secret instanceof Map)) return secret;
  if (![...secret.values()].every((bytes) => isUtf8(bytes))) {
    const message = 'the secret has a part that JSON cannot hold; ask for each part as a property';
    throw createUnprocessableError('binary-part', message);
  }
  return JSON.stringify(Object.fromEntries([...secret].map(([name, bytes]) => [name, bytes.toString()])));
}

function extractProperty(secret: Secret, property: string): string | Buffer {
  const value = secret instanceof Map ? findEntryProperty(secret, property) : getPropertyText(toText(secret), property);
  if (value !== undefined) return value;
  if (secret instanceof Map || isJson(toText(secret))) {
    throw createUnprocessableError('no-such-property', 'the secret has no such property');
  }
  throw createUnprocessableError('not-json', 'the secret is not valid JSON, so it has no properties');
}

/** `property` names an entry, or a path inside one: `config.json.db.host` reads `db.host` in the entry `config.json`. */
function findEntryProperty(entries: Map<string, Buffer>, property: string): string | Buffer | undefined {
  const wholeEntry = entries.get(property);
  if (wholeEntry) return wholeEntry;
  for (const [name, bytes] of entries) {
    if (!property.startsWith(`${name}.`)) continue;
    const value = getPropertyText(toText(bytes), property.slice(name.length + 1));
    if (value !== undefined) return value;
  }
  return undefined;
}

/** The result has no byte-order mark. */
function toText(content: string | Buffer): string {
  return typeof content === 'string' ? content.replace(/^\uFEFF/, '') : decodeText(content);
}

function createUnprocessableError(reason: string, message: string): FleetgateError {
  return new FleetgateError('Unprocessable', message, { reason });
}
