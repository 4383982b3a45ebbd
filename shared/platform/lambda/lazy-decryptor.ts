import type { Decryptor } from '../encryption/encryption.ts';

/** Many instances never decrypt a credential, so this loads the KMS SDK on first use. */
export const lazyKmsDecryptor: Decryptor = {
  async decrypt(context, ciphertext) {
    const { decryptor } = await import('./kms-key.ts');
    return decryptor.decrypt(context, ciphertext);
  },
};
