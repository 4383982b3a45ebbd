import { flattenedDecrypt } from 'jose/jwe/flattened/decrypt';
import { FlattenedEncrypt } from 'jose/jwe/flattened/encrypt';
import { createContextMismatchError, type EncryptionContext } from './encryption.ts';

function encodeContext({ purpose, uid, server }: EncryptionContext): Buffer {
  return Buffer.from(JSON.stringify([purpose, uid, server]));
}

/**
 * Encrypts `plaintext` with a 256-bit `key`, in the five segments of a compact JWE.
 * `context` is authenticated but not stored, so the caller of `decryptJwe` must supply it again.
 */
export async function encryptJwe(key: Uint8Array, context: EncryptionContext, plaintext: string): Promise<string> {
  const jwe = await new FlattenedEncrypt(Buffer.from(plaintext))
    .setProtectedHeader({ alg: 'dir', enc: 'A256GCM' })
    .setAdditionalAuthenticatedData(encodeContext(context))
    .encrypt(key);
  // The second segment is the encrypted key, which direct encryption does not have.
  return [jwe.protected, '', jwe.iv, jwe.ciphertext, jwe.tag].join('.');
}

export async function decryptJwe(key: Uint8Array, context: EncryptionContext, compactJwe: string): Promise<string> {
  const [header, _encryptedKey, iv, ciphertext = '', tag] = compactJwe.split('.');
  const jwe = { protected: header, iv, ciphertext, tag, aad: encodeContext(context).toString('base64url') };
  try {
    const { plaintext } = await flattenedDecrypt(jwe, key, {
      keyManagementAlgorithms: ['dir'],
      contentEncryptionAlgorithms: ['A256GCM'],
    });
    return Buffer.from(plaintext).toString();
  } catch {
    throw createContextMismatchError(context);
  }
}
