/**
 * Envelope encryption with AWS KMS. KMS itself encrypts at most 4 KB, so each credential has its own data key.
 * The ciphertext is `<wrapped data key>~<JWE>`.
 */
import { DecryptCommand, GenerateDataKeyCommand, type KMSClient } from '@aws-sdk/client-kms';
import { FleetgateError } from '../errors/fleetgate-error.ts';
import {
  createContextMismatchError,
  createDecryptionError,
  type Decryptor,
  type EncryptionContext,
  type Encryptor,
} from './encryption.ts';
import { decryptJwe, encryptJwe } from './jwe.ts';

const REQUEST_TIMEOUT_MS = 10_000;

const createRequestOptions = () => ({ abortSignal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });

/** The functions' IAM policies have a condition on `kms:EncryptionContext:purpose`. */
function toKmsContext({ purpose, uid, server }: EncryptionContext): Record<string, string> {
  return server ? { purpose, uid, server } : { purpose, uid };
}

export function createKmsEncryptor(client: KMSClient, keyId: string): Encryptor {
  return {
    async encrypt(context, plaintext) {
      const command = new GenerateDataKeyCommand({
        KeyId: keyId,
        KeySpec: 'AES_256',
        EncryptionContext: toKmsContext(context),
      });
      const dataKey = await client.send(command, createRequestOptions()).catch((cause: Error) => {
        const message = `cannot encrypt the credential: KMS failed with ${cause.name}`;
        throw new FleetgateError('Unavailable', message, { cause });
      });
      const wrappedKey = Buffer.from(dataKey.CiphertextBlob as Uint8Array).toString('base64');
      const jwe = await encryptJwe(dataKey.Plaintext as Uint8Array, context, plaintext);
      return `${wrappedKey}~${jwe}`;
    },
  };
}

export function createKmsDecryptor(client: KMSClient, keyId: string): Decryptor {
  return {
    async decrypt(context, ciphertext) {
      const [wrappedKey, jwe] = ciphertext.split('~');
      if (!wrappedKey || !jwe) throw createContextMismatchError(context);
      const command = new DecryptCommand({
        KeyId: keyId,
        CiphertextBlob: Buffer.from(wrappedKey, 'base64'),
        EncryptionContext: toKmsContext(context),
      });
      const dataKey = await client.send(command, createRequestOptions()).catch((cause: Error) => {
        const isMismatch = cause.name === 'InvalidCiphertextException' || cause.name === 'IncorrectKeyException';
        if (isMismatch) throw createContextMismatchError(context);
        throw createDecryptionError(context, `KMS failed with ${cause.name}`, cause);
      });
      return decryptJwe(dataKey.Plaintext as Uint8Array, context, jwe);
    },
  };
}
