import { CreateKeyCommand, KMSClient } from '@aws-sdk/client-kms';
import { describe } from 'vitest';
import { createKmsDecryptor, createKmsEncryptor } from '../../../../shared/platform/encryption/kms.ts';
import { isAwsEmulatorMissing, startAws } from '../../../lab/aws.ts';
import { defineEncryptionContractTests } from './contract.ts';

describe.skipIf(isAwsEmulatorMissing())('KMS', () => {
  defineEncryptionContractTests(async () => {
    const aws = await startAws();
    const client = new KMSClient(aws.clientConfig);
    const { KeyMetadata } = await client.send(new CreateKeyCommand({}));
    return {
      encryptor: createKmsEncryptor(client, KeyMetadata.KeyId),
      decryptor: createKmsDecryptor(client, KeyMetadata.KeyId),
      stop: aws.stop,
    };
  });
});
