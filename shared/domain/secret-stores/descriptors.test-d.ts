/**
 * Type tests, which `npm run typecheck` runs. The compiler reports an `@ts-expect-error` that has no error below it, so
 * this file stops compiling if an incomplete descriptor becomes acceptable.
 */
import type { ProviderDescriptor, ProviderDescriptors } from './descriptors.ts';
import type { Provider, ProviderConfigs } from './providers/schema.ts';

type VaultDescriptor = ProviderDescriptor<ProviderConfigs['vault']>;

/** The members of `T` that can be omitted without a compile error. */
type OmittableMembers<T> = { [Member in keyof T]-?: Omit<T, Member> extends T ? Member : never }[keyof T];

declare const descriptors: ProviderDescriptors;
declare const withoutProvider: Omit<ProviderDescriptors, 'vault'>;
declare const withoutCredentialServer: Omit<VaultDescriptor, 'getCredentialServer'>;
declare const omittableMember: OmittableMembers<VaultDescriptor>;
declare const omittableProvider: OmittableMembers<ProviderDescriptors>;
declare const providerWithoutDescriptor: Exclude<keyof Provider, keyof ProviderDescriptors>;

omittableMember satisfies never;
omittableProvider satisfies never;
providerWithoutDescriptor satisfies never;

// @ts-expect-error Each schema needs a descriptor.
withoutProvider satisfies ProviderDescriptors;

// @ts-expect-error Each descriptor needs a schema.
({ ...descriptors, doppler: descriptors.vault }) satisfies ProviderDescriptors;

// @ts-expect-error A descriptor must name the server that its credentials are bound to.
withoutCredentialServer satisfies VaultDescriptor;

// @ts-expect-error A descriptor must take the configuration of its own provider.
descriptors.kubernetes satisfies VaultDescriptor;
