import { Sha256 } from '@aws-crypto/sha256-js';
import { STSClient } from '@aws-sdk/client-sts';
import { SignatureV4 } from '@smithy/signature-v4';
import type { ProviderConfigs } from '../providers/schema.ts';
import type { StoreContext } from '../providers/store-client.ts';
import { buildSdkConfig, toAwsStoreError } from './aws-client.ts';

type IamAuth = NonNullable<ProviderConfigs['vault']['auth']['iam']>;

const encodeBase64 = (text: string) => Buffer.from(text).toString('base64');

/** The body of an IAM login holds a signed GetCallerIdentity request, which Vault sends to STS to identify the broker. */
export async function buildIamLoginBody(auth: IamAuth, context: StoreContext): Promise<object> {
  const { region = 'us-east-1', role, externalID, vaultRole, vaultAwsIamServerID } = auth;
  const { credentials } = new STSClient(buildSdkConfig({ region, role, externalID, auth }, context)).config;
  const domain = region.startsWith('cn-') ? 'amazonaws.com.cn' : 'amazonaws.com';
  // Vault expects the global endpoint unless it is configured for a region.
  const hostname = region === 'us-east-1' ? `sts.${domain}` : `sts.${region}.${domain}`;
  const body = 'Action=GetCallerIdentity&Version=2011-06-15';
  const headers = {
    host: hostname,
    'content-type': 'application/x-www-form-urlencoded; charset=utf-8',
    ...(vaultAwsIamServerID && { 'x-vault-aws-iam-server-id': vaultAwsIamServerID }),
  };

  // Vault rejects unknown headers, which include the checksum header.
  const signer = new SignatureV4({ service: 'sts', region, credentials, sha256: Sha256, applyChecksum: false });
  const signedRequest = await signer
    .sign({ method: 'POST', protocol: 'https:', hostname, path: '/', headers, body })
    .catch((error) => {
      throw toAwsStoreError('signing the login to Vault', error);
    });
  return {
    role: vaultRole,
    iam_http_request_method: 'POST',
    iam_request_url: encodeBase64(`https://${hostname}/`),
    iam_request_body: encodeBase64(body),
    iam_request_headers: encodeBase64(JSON.stringify(signedRequest.headers)),
  };
}
