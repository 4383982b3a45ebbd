import { beforeAll, expect, test } from 'vitest';

export const CONTEXT = { purpose: 'scanner', uid: 'uid-1', server: 'https://a.example' };

/**
 * Defines the tests that every implementation of Encryptor and Decryptor must pass.
 * `startImplementation` returns an `encryptor`, a `decryptor` for the purposes scanner and proxy, and optionally `stop`.
 */
export function defineEncryptionContractTests(startImplementation) {
  let implementation;
  const encryptText = (context, plaintext) => implementation.encryptor.encrypt(context, plaintext);
  const decryptText = (context, ciphertext) => implementation.decryptor.decrypt(context, ciphertext);

  beforeAll(async () => {
    implementation = await startImplementation();
    return implementation.stop;
  });

  test.each(['', 'pässword\n', 'x'.repeat(20_000)])('decrypts to the original plaintext (%#)', async (plaintext) => {
    expect(await decryptText(CONTEXT, await encryptText(CONTEXT, plaintext))).toBe(plaintext);
  });

  test.each([{ purpose: 'proxy' }, { uid: 'uid-2' }, { server: 'https://b.example' }, { server: '' }])(
    'does not decrypt in a context that differs by %o',
    async (overrides) => {
      const otherContext = { ...CONTEXT, ...overrides };
      expect(await decryptText(otherContext, await encryptText(otherContext, 'own'))).toBe('own');
      await expect(decryptText(otherContext, await encryptText(CONTEXT, 'token'))).rejects.toMatchObject({
        reason: 'credential-unreadable',
        message: expect.stringContaining('set it again'),
      });
    },
  );
}
