import * as z from 'zod';
import { buildManifestSchema, buildMetadataSchema, dnsLabelSchema, dnsNameSchema } from '../resources/fields.ts';
import type { Kind } from '../resources/kind.ts';
import { providerSchema } from './providers/schema.ts';
import { CLUSTER_SECRET_STORE_STORAGE, SECRET_STORE_STORAGE } from './storage.ts';

export const ESO_API_VERSION = 'external-secrets.io/v1';

const controllerFieldSchema = z.unknown().optional().describe("Has no effect: it steers ESO's controller");

const specSchema = z.strictObject({
  provider: providerSchema,
  controller: controllerFieldSchema,
  retrySettings: controllerFieldSchema,
  refreshInterval: controllerFieldSchema,
  conditions: controllerFieldSchema,
});

/** The fields that `kubectl get -o yaml` adds are accepted and dropped, so a cluster's stores can be piped to the hub. */
const metadataSchema = z.object(buildMetadataSchema(dnsNameSchema).shape);

const secretStoreSchema = buildManifestSchema(ESO_API_VERSION, 'SecretStore', {
  metadata: metadataSchema.extend({ namespace: dnsLabelSchema.optional() }),
  spec: specSchema,
});

const clusterSecretStoreSchema = buildManifestSchema(ESO_API_VERSION, 'ClusterSecretStore', {
  metadata: metadataSchema,
  spec: specSchema,
});

export type SecretStore = z.output<typeof secretStoreSchema>;
export type ClusterSecretStore = z.output<typeof clusterSecretStoreSchema>;
export type AnySecretStore = SecretStore | ClusterSecretStore;

export const validationStatusSchema = z.object({
  problems: z.array(z.string()).describe('What prevents the resource from working, such as a dangling reference'),
});

/** The status of both kinds of store, of a FederationServer and of a FederationAuthorization. */
export type ValidationStatus = z.output<typeof validationStatusSchema>;

export const credentialValueSchema = z.strictObject({ value: z.string().trim().min(1, 'is empty').max(65_536) });

export const publicStoreCredentialSchema = z.object({
  name: z.string(),
  key: z.string(),
  servers: z.array(z.string()).describe('The only servers that it is used for. Empty until a store references it'),
  updatedAt: z.string(),
});

/** The fields of a store credential that may be shown. */
export type PublicStoreCredential = z.output<typeof publicStoreCredentialSchema>;

export const secretStoreKind: Kind<SecretStore> = {
  ...SECRET_STORE_STORAGE,
  apiVersion: ESO_API_VERSION,
  plural: 'secretstores',
  namespaced: true,
  schema: secretStoreSchema,
  statusSchema: validationStatusSchema,
};

export const clusterSecretStoreKind: Kind<ClusterSecretStore> = {
  ...CLUSTER_SECRET_STORE_STORAGE,
  apiVersion: ESO_API_VERSION,
  plural: 'clustersecretstores',
  schema: clusterSecretStoreSchema,
  statusSchema: validationStatusSchema,
};
