import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { createInvalidKeyError, createMalformedResponseError, createNoSuchVersionError } from '../providers/errors.ts';
import type { StoreClient, StoreContext } from '../providers/store-client.ts';
import {
  type AwsStoreConfig,
  buildSdkConfig,
  buildTimeoutOptions,
  checkAwsCredentials,
  toAwsStoreError,
} from './aws-client.ts';

const SERVICE_NAME = 'Secrets Manager';

/** A version is a stage, or `uuid/<id>`. */
export function createSecretsManagerClient(config: AwsStoreConfig, context: StoreContext): StoreClient {
  const client = new SecretsManagerClient(buildSdkConfig(config, context));

  return {
    async readSecret(key, version) {
      const command = new GetSecretValueCommand({
        SecretId: (config.prefix ?? '') + key,
        ...(version?.startsWith('uuid/') ? { VersionId: version.slice('uuid/'.length) } : { VersionStage: version }),
      });
      const output = await client.send(command, buildTimeoutOptions()).catch((error: Error) => {
        if (isAbsenceError(error)) return undefined;
        throw toReadError(error, version);
      });
      if (!output) return undefined;
      const secret = output.SecretString ?? (output.SecretBinary && Buffer.from(output.SecretBinary));
      if (secret === undefined) throw createMalformedResponseError(SERVICE_NAME);
      return secret;
    },
    checkConnection: () => checkAwsCredentials(client),
  };
}

function isAbsenceError({ name, message }: Error): boolean {
  // The service has no error name for a secret that is scheduled for deletion, so only the message identifies that case.
  const isDeleted = name === 'InvalidRequestException' && /\b(for deletion|deleted)\b/i.test(message);
  return isDeleted || name === 'ResourceNotFoundException';
}

function toReadError(error: Error, version: string | undefined): Error {
  const isValidationError = error.name === 'ValidationException' || error.name === 'InvalidParameterException';
  if (!isValidationError) return toAwsStoreError(SERVICE_NAME, error);
  return version ? createNoSuchVersionError() : createInvalidKeyError(`is not a name that ${SERVICE_NAME} accepts`);
}
