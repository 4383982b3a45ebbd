import { FleetgateError } from '../errors/fleetgate-error.ts';

/** Lambda limits a response to 6 MB, which it measures after it has escaped the body as a JSON string. */
export const MAX_PAGE_BYTES = 4_500_000;

const TOKEN_PREFIX = 'after:';
/** A token's name becomes part of a sort key, which DynamoDB limits to 1024 bytes. */
const TOKEN_LIMIT_BYTES = 512;

/** Lists are sorted by name, so a token that holds a page's last name stays valid when the list changes. */
export function encodeContinueToken(lastName: string): string {
  return Buffer.from(TOKEN_PREFIX + lastName).toString('base64url');
}

/** Returns the name after which a page starts, or '' for the first page. */
export function decodeContinueToken(token: string | null | undefined): string {
  if (!token) return '';
  const text = Buffer.from(token, 'base64url').toString();
  if (text.startsWith(TOKEN_PREFIX) && Buffer.byteLength(text) < TOKEN_LIMIT_BYTES) {
    return text.slice(TOKEN_PREFIX.length);
  }
  throw new FleetgateError('Invalid', 'continue: is not a token that this hub issued; start again without it');
}
