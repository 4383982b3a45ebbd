import type { RemoteRef } from '../../shared/domain/federation/protocol.ts';
import { createUnauthorizedError } from '../../shared/domain/identity/caller.ts';
import { FleetgateError } from '../../shared/platform/errors/fleetgate-error.ts';

interface BrokerRoute {
  store: string;
  isStoreCheck: boolean;
  /** The key in the path, which is still percent-encoded. */
  encodedKey: string;
}

const ROUTE_PATTERN =
  /^(?:https?:\/\/[^/]*)?\/secretstore\/(?<store>[^/?]+)\/(?:(?<check>check)|secrets(?:\/(?<encodedKey>[^?]*))?)(?:\?|$)/;

/** ESO's templates also provide `namespace`. The client chooses its value, so it is accepted and ignored. */
const REMOTE_REF_FIELDS = new Set(['key', 'property', 'version', 'namespace']);

/** An unknown route is 400, because ESO would take a 404 to mean that the secret was deleted. */
export function parseRoute(url: string): BrokerRoute {
  const { store, check, encodedKey = '' } = ROUTE_PATTERN.exec(url)?.groups ?? {};
  if (!store) throw createInvalidError('unknown-route', 'the broker serves POST /secretstore/{store}/secrets/{key}');
  return { store: decodePath(store), isStoreCheck: check !== undefined, encodedKey };
}

/** The key comes from `body` or, if that has none, from the path. No later step decodes it. */
export function parseRemoteRef(body: unknown, { encodedKey }: BrokerRoute): RemoteRef {
  const { key = '', property, version } = getRemoteRefFields(body);
  // A PushSecret renders the store's body template with a null key, and would treat any 2xx as a successful write.
  if (key === null) throw createInvalidBodyError();
  return { key: key || decodePath(encodedKey), property: property || undefined, version: version || undefined };
}

/** Identifies two common mistakes in ESO's header template, which would otherwise be reported as a malformed token. */
export function parseTokenHeader(header: string | undefined): string {
  if (!header) throw createUnauthorizedError('no-credential', 'the request has no x-workload-token header');
  if (header.startsWith('map[')) {
    throw createUnauthorizedError(
      'token-template-map',
      "the header holds a whole Secret; use {{ .NAME.KEY | trim }} in the store's header",
    );
  }
  if (header === '<no value>') {
    throw createUnauthorizedError(
      'token-template-empty',
      "the store's header template names a key that the token's Secret lacks",
    );
  }
  return header;
}

function getRemoteRefFields(body: unknown): Record<string, string | null | undefined> {
  if (!isObject(body) || Object.keys(body).some((name) => name !== 'remoteRef')) throw createInvalidBodyError();
  const { remoteRef = {} } = body;
  if (!isObject(remoteRef)) throw createInvalidBodyError();
  for (const [name, value] of Object.entries(remoteRef)) {
    const isValidField = REMOTE_REF_FIELDS.has(name) && (value === null || typeof value === 'string');
    if (!isValidField) throw createInvalidBodyError();
  }
  return remoteRef as Record<string, string | null>;
}

function decodePath(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw createInvalidError('invalid-path', 'the path is not valid percent-encoding; give the key in the body');
  }
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function createInvalidBodyError(): FleetgateError {
  return createInvalidError(
    'not-a-read',
    'the body must be {"remoteRef": {"key", "property", "version"}} with strings; the broker only reads',
  );
}

function createInvalidError(reason: string, message: string): FleetgateError {
  return new FleetgateError('Invalid', message, { reason });
}
