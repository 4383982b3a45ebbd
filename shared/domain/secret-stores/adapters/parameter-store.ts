import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { createInvalidKeyError, createMalformedResponseError, createNoSuchVersionError } from '../providers/errors.ts';
import type { StoreClient, StoreContext } from '../providers/store-client.ts';
import {
  type AwsStoreConfig,
  buildSdkConfig,
  buildTimeoutOptions,
  checkAwsCredentials,
  toAwsStoreError,
} from './aws-client.ts';

const SERVICE_NAME = 'Parameter Store';

/** A version is a number or a label. */
export function createParameterStoreClient(config: AwsStoreConfig, context: StoreContext): StoreClient {
  const client = new SSMClient(buildSdkConfig(config, context));

  return {
    async readSecret(key, version) {
      const name = (config.prefix ?? '') + key;
      // The service would resolve each of these forms to a different name than the one that was authorized.
      if (key.includes(':')) throw createInvalidKeyError('has a ":"; give the version in its own field');
      if (key !== key.trim()) throw createInvalidKeyError('starts or ends with a space');
      if (/^\/?aws\/reference\//i.test(name)) {
        throw createInvalidKeyError('refers to Secrets Manager; expose that as a store');
      }

      const command = new GetParameterCommand({ Name: version ? `${name}:${version}` : name, WithDecryption: true });
      const output = await client.send(command, buildTimeoutOptions()).catch((error: Error) => {
        if (error.name === 'ParameterNotFound') return undefined;
        throw toReadError(error, version);
      });
      if (!output) return undefined;
      const secret = output.Parameter?.Value;
      if (secret === undefined) throw createMalformedResponseError(SERVICE_NAME);
      return secret;
    },
    checkConnection: () => checkAwsCredentials(client),
  };
}

function toReadError(error: Error, version: string | undefined): Error {
  const isValidationError = error.name === 'ValidationException';
  if (version && (isValidationError || error.name === 'ParameterVersionNotFound')) return createNoSuchVersionError();
  if (isValidationError) return createInvalidKeyError(`is not a name that ${SERVICE_NAME} accepts`);
  return toAwsStoreError(SERVICE_NAME, error);
}
