import { AssumeRoleCommand, STSClient, type STSClientConfig } from '@aws-sdk/client-sts';
import { createCredentialCache } from '../../../platform/cache/credential-cache.ts';
import type { Clock } from '../../../platform/clock/clock.ts';
import { FleetgateError } from '../../../platform/errors/fleetgate-error.ts';
import { createStoreError } from '../providers/errors.ts';
import type { ProviderConfigs } from '../providers/schema.ts';
import type { StoreContext } from '../providers/store-client.ts';
import { STORE_TIMEOUT_MS } from './http.ts';

export type AwsStoreConfig = Omit<ProviderConfigs['aws'], 'service'>;
type SdkConfig = Pick<STSClientConfig, 'region' | 'credentials' | 'maxAttempts'>;
type SdkCredentials = SdkConfig['credentials'];
type RoleSession = Omit<AssumeRoleCommand['input'], 'RoleSessionName'>;

const MAX_ATTEMPTS = 2;
const AUTH_ERROR_NAME =
  /^(AccessDenied|Unrecognized|Expired|InvalidSignature|InvalidClientTokenId|CredentialsProvider)/;

/** Builds the configuration of an SDK client in the store's `region`, which may differ from the broker's. */
export function buildSdkConfig(config: AwsStoreConfig, { clock, getCredential }: StoreContext): SdkConfig {
  const { region, auth, role, additionalRoles = [], externalID, sessionTags, transitiveTagKeys } = config;
  const keyReferences = auth?.secretRef;
  // With undefined credentials, the SDK uses the broker's own role.
  let credentials: SdkCredentials = keyReferences && {
    accessKeyId: getCredential(keyReferences.accessKeyIDSecretRef),
    secretAccessKey: getCredential(keyReferences.secretAccessKeySecretRef),
    sessionToken: keyReferences.sessionTokenSecretRef && getCredential(keyReferences.sessionTokenSecretRef),
  };
  for (const roleArn of additionalRoles) {
    credentials = createRoleCredentials({ region, credentials }, { RoleArn: roleArn }, clock);
  }
  if (role) {
    const tags = sessionTags?.map(({ key, value }) => ({ Key: key, Value: value }));
    const session = { RoleArn: role, ExternalId: externalID, Tags: tags, TransitiveTagKeys: transitiveTagKeys };
    credentials = createRoleCredentials({ region, credentials }, session, clock);
  }
  return { region, credentials, maxAttempts: MAX_ATTEMPTS };
}

export const buildTimeoutOptions = () => ({ abortSignal: AbortSignal.timeout(STORE_TIMEOUT_MS) });

/** Converts an SDK error by its name or code alone, because its message contains account ids and role names. */
export function toAwsStoreError(operation: string, error: unknown): FleetgateError {
  if (error instanceof FleetgateError) return error;
  const { name, code } = error as NodeJS.ErrnoException;
  if (name === 'AbortError') {
    return createStoreError('unreachable', `${operation} timed out after ${STORE_TIMEOUT_MS} ms`);
  }
  const reason = AUTH_ERROR_NAME.test(name) ? 'store-refused' : 'store-failed';
  return createStoreError(reason, `${operation} failed: ${code ?? name}`);
}

/** Resolves the client's credentials, which assumes the store's roles. Only a read would show what IAM allows them. */
export function checkAwsCredentials(client: { config: { credentials(): Promise<unknown> } }): Promise<unknown> {
  return client.config.credentials().catch((error) => {
    throw toAwsStoreError('finding AWS credentials', error);
  });
}

/** Creates a provider of cached credentials for a role, which it assumes with the credentials of `sourceConfig`. */
function createRoleCredentials(sourceConfig: SdkConfig, session: RoleSession, clock: Clock): SdkCredentials {
  const sts = new STSClient({ ...sourceConfig, maxAttempts: MAX_ATTEMPTS });

  async function assumeRole() {
    const command = new AssumeRoleCommand({ ...session, RoleSessionName: 'fleetgate-broker' });
    const { Credentials: issued } = await sts.send(command, buildTimeoutOptions()).catch((error) => {
      throw toAwsStoreError("assuming the store's role", error);
    });
    const expiration = issued?.Expiration ?? new Date(clock.now());
    return {
      value: {
        accessKeyId: issued?.AccessKeyId ?? '',
        secretAccessKey: issued?.SecretAccessKey ?? '',
        sessionToken: issued?.SessionToken,
        expiration,
      },
      expiresAt: expiration.getTime(),
    };
  }

  return createCredentialCache(assumeRole, clock).get;
}
