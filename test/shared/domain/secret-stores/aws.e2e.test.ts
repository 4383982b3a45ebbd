import { AssumeRoleCommand, STSClient } from '@aws-sdk/client-sts';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { isAwsEmulatorMissing, startAws } from '../../../lab/aws.ts';
import { isToolMissing } from '../../../lab/programs.ts';
import { startVault } from '../../../lab/vault.ts';
import { createParameterStoreBackend, createSecretsManagerBackend, createVaultBackend } from './backends.ts';
import { BINARY_VALUE, connectStore, defineStoreContract } from './contract.ts';

describe.skipIf(isAwsEmulatorMissing())('AWS', () => {
  let aws;
  const stubEmulatorEnvironment = () => {
    for (const [name, value] of Object.entries(aws.env)) vi.stubEnv(name, value);
  };
  beforeAll(async () => {
    aws = await startAws();
    stubEmulatorEnvironment();
  });
  afterEach(stubEmulatorEnvironment);
  afterAll(() => aws?.stop());

  const createUrlConnector = (createBackend) => (url) => {
    vi.stubEnv('AWS_ENDPOINT_URL', url);
    return connectStore(createBackend());
  };

  describe('Secrets Manager', () => {
    const createBackend = () => createSecretsManagerBackend(aws);
    defineStoreContract(createBackend, {
      keys: ['/app/db', 'a+b=c@d'],
      preservesJson: true,
      rawValues: [BINARY_VALUE],
      connectToUrl: createUrlConnector(createBackend),
    });

    test('accepts a stage as the version, and prepends the prefix to the key', async () => {
      await createBackend().put('team/staged', 'old');
      await createBackend().put('team/staged', 'new');
      expect(
        await (await connectStore(createBackend(), { prefix: 'team/' })).readValue('staged', {
          version: 'AWSPREVIOUS',
        }),
      ).toBe('old');
    });

    test("reads another account's secret through its role", async () => {
      const role = 'arn:aws:iam::222222222222:role/secrets';
      const assume = new AssumeRoleCommand({ RoleArn: role, RoleSessionName: 'owner' });
      const { Credentials: issued } = await new STSClient(aws.clientConfig).send(assume);
      const credentials = {
        accessKeyId: issued.AccessKeyId,
        secretAccessKey: issued.SecretAccessKey,
        sessionToken: issued.SessionToken,
      };
      await createSecretsManagerBackend({ clientConfig: { ...aws.clientConfig, credentials } }).put(
        'theirs',
        'other account',
      );

      const additionalRoles = ['arn:aws:iam::333333333333:role/hop'];
      expect(
        await (await connectStore(createBackend(), { role, additionalRoles, externalID: 'acme' })).readValue('theirs'),
      ).toBe('other account');
      expect(await (await connectStore(createBackend())).getOutcome('theirs')).toBe('404 secret-absent');
    });
  });

  describe('Parameter Store', () => {
    const createBackend = () => createParameterStoreBackend(aws);
    defineStoreContract(createBackend, {
      keys: ['/app/db'],
      preservesJson: true,
      rawValues: ['line\n'],
      connectToUrl: createUrlConnector(createBackend),
    });

    test.each(['/app/db:1', '/app/db ', '/aws/reference/secretsmanager/db'])(
      '%s is rejected, because it would read another name',
      async (key) => {
        expect(await (await connectStore(createBackend())).getOutcome(key)).toBe('400 invalid-key');
      },
    );
  });

  test.skipIf(isToolMissing('vault'))("logs in to Vault as the broker's IAM role", async ({ onTestFinished }) => {
    const vault = await startVault();
    onTestFinished(() => vault.stop());
    const backend = await createVaultBackend(vault, 'v1');
    await backend.put('db', '{"a": "b"}');
    const role = 'arn:aws:iam::123456789012:role/broker';
    const endpoints = { endpoint: aws.url, iam_endpoint: aws.url, sts_endpoint: aws.url };
    await vault.callVault('sys/auth/aws', { body: { type: 'aws' } });
    await vault.callVault('auth/aws/config/client', {
      body: { ...endpoints, access_key: 'test', secret_key: 'test', iam_server_id_header_value: 'vault.example.com' },
    });
    await vault.callVault('auth/aws/role/broker', {
      body: { bound_iam_principal_arn: role, resolve_aws_unique_ids: false, policies: ['read-v1'] },
    });

    const iam = { role, vaultRole: 'broker', vaultAwsIamServerID: 'vault.example.com' };
    expect(await (await connectStore(backend, { auth: { iam } })).readValue('db')).toBe('{"a":"b"}');
    for (const invalidFields of [{ role: `${role}-2` }, { vaultAwsIamServerID: 'other' }]) {
      expect(
        await (await connectStore(backend, { auth: { iam: { ...iam, ...invalidFields } } })).getOutcome('db'),
      ).toBe('502 store-refused');
    }
  });
});
