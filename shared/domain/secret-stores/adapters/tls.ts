import { toCaBundlePem } from '../../../platform/outbound/ca-bundle.ts';
import { createStoreError } from '../providers/errors.ts';
import type { SecretRef } from '../providers/fields.ts';
import type { StoreContext } from '../providers/store-client.ts';

/** Returns the CAs that a store trusts, as PEM, or undefined if the system's root CAs apply. */
export function getTrustedCas(
  { caBundle, caProvider }: { caBundle?: string; caProvider?: SecretRef },
  { getCredential }: StoreContext,
): string | undefined {
  try {
    const bundles = [caBundle, caProvider && getCredential(caProvider)].filter((bundle) => bundle !== undefined);
    return bundles.map(toCaBundlePem).join('') || undefined;
  } catch {
    throw createStoreError('credential-invalid', 'the value that caProvider names is not a bundle of certificates');
  }
}
