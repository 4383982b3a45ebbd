import { clusterKind } from '../clusters/kind.ts';
import { federationAuthorizationKind } from '../federation/authorization-schema.ts';
import { federationServerKind } from '../federation/server-schema.ts';
import { grantKind } from '../grants/kind.ts';
import { issuerKind } from '../identity/kind.ts';
import type { Kind } from '../resources/kind.ts';
import { clusterSecretStoreKind, secretStoreKind } from '../secret-stores/schema.ts';

/** All kinds in dependency order: each follows the kinds that it refers to. */
export const KINDS: readonly Kind[] = [
  issuerKind,
  clusterKind,
  grantKind,
  clusterSecretStoreKind,
  secretStoreKind,
  federationServerKind,
  federationAuthorizationKind,
];
