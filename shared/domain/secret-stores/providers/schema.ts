/**
 * The schemas of ESO's providers, with ESO's field names. A field that only affects writes is accepted and has no
 * effect. Any other unsupported field is rejected, because ignoring it could read a different secret, or use a different
 * identity, than the manifest's author intended.
 */
import * as z from 'zod';
import { dnsLabelSchema, outboundUrlSchema, roleArnSchema } from '../../resources/fields.ts';
import {
  AWS_AUTH_FIELDS,
  awsRegionSchema,
  buildUnsupportedField,
  CA_FIELDS,
  requireExactlyOne,
  secretRefSchema,
} from './fields.ts';

const textSchema = z.string().min(1).max(2048);
const ignoredFieldSchema = z.unknown().optional().describe('Has no effect');

const awsSchema = z.strictObject({
  service: z.enum(['SecretsManager', 'ParameterStore'], {
    error: ({ input }) => `${input ? `${input} is not supported; use` : 'must be'} SecretsManager or ParameterStore`,
  }),
  region: awsRegionSchema,
  auth: z.strictObject(AWS_AUTH_FIELDS).optional().describe("Default: the broker's own IAM role"),
  role: roleArnSchema.optional(),
  additionalRoles: z.array(roleArnSchema).optional().describe('Assumed in order, before role'),
  externalID: textSchema.optional(),
  sessionTags: z.array(z.strictObject({ key: textSchema, value: z.string() })).optional(),
  transitiveTagKeys: z.array(textSchema).optional(),
  sessionTagsPolicy: z.literal('None', 'is not supported; use sessionTags').optional(),
  customSessionTags: buildUnsupportedField('use sessionTags'),
  prefix: z.string().optional().describe('Put before every key'),
  secretsManager: ignoredFieldSchema,
});

const vaultPathSchema = z
  .string()
  .regex(/^\/?(?!\.\.?(\/|$))[^/]+(\/(?!\.\.?(\/|$))[^/]+)*\/?$/, 'must be a path in Vault');
const vaultNamespaceSchema = z.string().regex(/^[!-~]*$/, 'must be a Vault namespace');
const unsupportedVaultAuthSchema = buildUnsupportedField(
  'use iam (the broker holds no credential), appRole or tokenSecretRef',
);

const vaultAuthSchema = z
  .strictObject({
    namespace: vaultNamespaceSchema.optional().describe("Where to log in. Default: the store's namespace"),
    tokenSecretRef: secretRefSchema.optional(),
    appRole: z
      .strictObject({
        path: vaultPathSchema.default('approle'),
        roleId: textSchema.optional(),
        roleRef: secretRefSchema.optional(),
        secretRef: secretRefSchema,
      })
      .refine(...requireExactlyOne('roleId', 'roleRef'))
      .optional(),
    iam: z
      .strictObject({
        ...AWS_AUTH_FIELDS,
        path: vaultPathSchema.default('aws'),
        vaultRole: textSchema,
        region: awsRegionSchema.optional(),
        role: roleArnSchema.optional(),
        externalID: textSchema.optional(),
        vaultAwsIamServerID: textSchema.optional(),
      })
      .optional(),
    kubernetes: unsupportedVaultAuthSchema,
    jwt: unsupportedVaultAuthSchema,
    ldap: unsupportedVaultAuthSchema,
    userPass: unsupportedVaultAuthSchema,
    cert: unsupportedVaultAuthSchema,
    gcp: unsupportedVaultAuthSchema,
  })
  .refine(...requireExactlyOne('tokenSecretRef', 'appRole', 'iam'));

const vaultSchema = z.strictObject({
  server: outboundUrlSchema,
  path: vaultPathSchema.optional().describe('The mount. Without it, each key starts with its mount'),
  version: z.enum(['v1', 'v2']).default('v2'),
  namespace: vaultNamespaceSchema.optional(),
  auth: vaultAuthSchema,
  ...CA_FIELDS,
  tls: z
    .strictObject({
      certSecretRef: secretRefSchema.extend({ key: secretRefSchema.shape.key.default('tls.crt') }),
      keySecretRef: secretRefSchema.extend({ key: secretRefSchema.shape.key.default('tls.key') }),
    })
    .optional(),
  headers: z
    .record(
      z.string().regex(/^(?!x-vault-token$|authorization$)[\w-]+$/i, 'must be a header that holds no credential'),
      z.string().regex(/^[ -~]*$/, 'must be printable ASCII'),
    )
    .optional(),
  readYourWrites: ignoredFieldSchema,
  forwardInconsistent: ignoredFieldSchema,
  checkAndSet: ignoredFieldSchema,
});

const kubernetesSchema = z.strictObject({
  server: z.strictObject({ url: outboundUrlSchema, ...CA_FIELDS }),
  remoteNamespace: dnsLabelSchema.optional().describe('Default: the namespace of secretStoreRef, else "default"'),
  auth: z
    .strictObject({
      token: z.strictObject({ bearerToken: secretRefSchema }).optional(),
      cert: z.strictObject({ clientCert: secretRefSchema, clientKey: secretRefSchema }).optional(),
      serviceAccount: buildUnsupportedField(
        "the hub runs in no cluster, so give that account's token as token.bearerToken",
      ),
    })
    .refine(...requireExactlyOne('token', 'cert')),
  authRef: buildUnsupportedField('use server and auth.token or auth.cert'),
});

const unsupportedGcpAuthSchema = buildUnsupportedField('use secretRef with a service account key');

const gcpsmSchema = z.strictObject({
  projectID: z.string().regex(/^[a-z0-9][a-z0-9.:-]*$/, 'must be the id or number of a project'),
  location: dnsLabelSchema.optional().describe('For regional secrets'),
  auth: z.strictObject({
    secretRef: z.strictObject({ secretAccessKeySecretRef: secretRefSchema }),
    workloadIdentity: unsupportedGcpAuthSchema,
    workloadIdentityFederation: unsupportedGcpAuthSchema,
  }),
  secretVersionSelectionPolicy: z.enum(['LatestOrFail', 'LatestOrFetch']).optional(),
  endpoint: outboundUrlSchema.optional().describe("Not one of ESO's fields: a private endpoint of Secret Manager"),
});

const SERVICE_PRINCIPAL_ADVICE = 'use authType ServicePrincipal with authSecretRef.clientId and clientSecret';

const azurekvSchema = z
  .strictObject({
    vaultUrl: outboundUrlSchema,
    authType: z
      .literal('ServicePrincipal', { error: ({ input }) => `${input} is not supported; ${SERVICE_PRINCIPAL_ADVICE}` })
      .optional(),
    tenantId: textSchema.optional(),
    authSecretRef: z.strictObject({
      clientId: secretRefSchema,
      clientSecret: secretRefSchema,
      tenantId: secretRefSchema.optional(),
      clientCertificate: buildUnsupportedField('use clientSecret'),
    }),
    environmentType: z.enum(['PublicCloud', 'USGovernmentCloud', 'ChinaCloud', 'AzureStackCloud']).optional(),
    customCloudConfig: z
      .strictObject({
        activeDirectoryEndpoint: outboundUrlSchema,
        keyVaultEndpoint: outboundUrlSchema.optional(),
        keyVaultDNSSuffix: ignoredFieldSchema,
        resourceManagerEndpoint: ignoredFieldSchema,
      })
      .optional(),
    serviceAccountRef: buildUnsupportedField(SERVICE_PRINCIPAL_ADVICE),
    identityId: buildUnsupportedField(SERVICE_PRINCIPAL_ADVICE),
    useAzureSDK: ignoredFieldSchema,
  })
  .refine(({ tenantId, authSecretRef }) => tenantId ?? authSecretRef.tenantId, {
    path: ['tenantId'],
    message: 'is required',
  })
  .refine(({ environmentType, customCloudConfig }) => environmentType !== 'AzureStackCloud' || customCloudConfig, {
    path: ['customCloudConfig'],
    message: 'is required for AzureStackCloud',
  });

const directorySchema = z.strictObject({}).describe('The files under `fleetgate serve --secrets-dir`');

/** Each of these needs a descriptor in ../descriptors.ts. */
const PROVIDER_SCHEMAS = {
  aws: awsSchema,
  vault: vaultSchema,
  kubernetes: kubernetesSchema,
  gcpsm: gcpsmSchema,
  azurekv: azurekvSchema,
  directory: directorySchema,
};

export type ProviderName = keyof typeof PROVIDER_SCHEMAS;
export type ProviderConfigs = { [Name in ProviderName]: z.output<(typeof PROVIDER_SCHEMAS)[Name]> };

/** The `spec.provider` of a store. It has exactly one of its fields. */
export type Provider = Partial<ProviderConfigs>;

const PROVIDER_NAMES = Object.keys(PROVIDER_SCHEMAS);

const unsupportedProviderSchema = buildUnsupportedField(
  `use one of ${PROVIDER_NAMES.join(', ')}. With kubernetes, a central ESO can supply any other provider`,
);

export const providerSchema = z
  .object(PROVIDER_SCHEMAS)
  .partial()
  .catchall(unsupportedProviderSchema)
  .refine(...requireExactlyOne(...PROVIDER_NAMES)) as z.ZodType<Provider>;
