import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** Decodes `bytes` as UTF-8, unless a byte-order mark declares UTF-16, which PowerShell's `>` operator writes. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, 'utf-8');
}
