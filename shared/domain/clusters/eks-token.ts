import { Sha256 } from '@aws-crypto/sha256-js';
import { AssumeRoleCommand, STSClient } from '@aws-sdk/client-sts';
import { SignatureV4 } from '@smithy/signature-v4';
import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import type { Cluster } from './schema.ts';

/** This is the shortest session that STS allows. EKS accepts a token for as long, which exceeds a sync run. */
const SESSION_SECONDS = 900;
const STS_TIMEOUT_MS = 10_000;

type EksScanner = NonNullable<Cluster['spec']['scanner']>['eks'];

/**
 * Creates the token that `aws eks get-token` prints. It encodes a presigned GetCallerIdentity URL, which the cluster
 * calls to identify the hub.
 */
export async function createEksToken(
  { clusterName, region, roleArn }: EksScanner,
  signal: AbortSignal,
): Promise<string> {
  const credentials = await assumeRole(roleArn, region, signal);
  const hostname = `sts.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`;
  const request = {
    method: 'GET',
    protocol: 'https:',
    hostname,
    path: '/',
    query: { Action: 'GetCallerIdentity', Version: '2011-06-15' },
    // The signature covers the cluster's name, so no other cluster can use the token.
    headers: { host: hostname, 'x-k8s-aws-id': clusterName },
  };
  const signer = new SignatureV4({ service: 'sts', region, credentials, sha256: Sha256 });
  const { query } = await signer.presign(request, { expiresIn: 60 });
  const url = `https://${hostname}/?${new URLSearchParams(query as Record<string, string>)}`;
  return `k8s-aws-v1.${Buffer.from(url).toString('base64url')}`;
}

async function assumeRole(roleArn: string, region: string, signal: AbortSignal) {
  const sts = new STSClient({ region, maxAttempts: 3 });
  const command = new AssumeRoleCommand({
    RoleArn: roleArn,
    RoleSessionName: 'fleetgate-scan',
    DurationSeconds: SESSION_SECONDS,
  });
  try {
    const abortSignal = AbortSignal.any([signal, AbortSignal.timeout(STS_TIMEOUT_MS)]);
    const { Credentials: credentials } = await sts.send(command, { abortSignal });
    return {
      accessKeyId: credentials?.AccessKeyId ?? '',
      secretAccessKey: credentials?.SecretAccessKey ?? '',
      sessionToken: credentials?.SessionToken,
    };
  } catch (cause) {
    const { name, code = name } = cause as NodeJS.ErrnoException;
    const advice =
      name === 'AccessDenied' ? "; it must trust the hub's scan role, and be among the hub's scannerRoles" : '';
    throw new FleetgateError('UpstreamFailed', `cannot assume ${roleArn} (${code})${advice}`, { cause });
  } finally {
    sts.destroy();
  }
}
