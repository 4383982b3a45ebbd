import { STSClient } from '@aws-sdk/client-sts';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { isAwsEmulatorMissing, startAws } from '../../../lab/aws.ts';
import { startTestHub } from '../../../lab/hub.ts';
import { buildClusterManifest } from '../../../lab/manifests.ts';
import { runProcess } from '../../../lab/processes.ts';
import { getProgramPath, isToolMissing } from '../../../lab/programs.ts';
import { buildClusterRole } from '../../../lab/rbac-objects.ts';
import { startScriptedCluster } from '../../../lab/scripted-cluster.ts';

const EKS_SCANNER = { clusterName: 'prod', region: 'eu-west-1', roleArn: 'arn:aws:iam::123456789012:role/scanner' };

/** Prints the signature that botocore computes for a presigned URL, as `aws eks get-token` would. It sends no request. */
const SIGNATURE_SCRIPT = `
import sys
from urllib.parse import parse_qs, urlsplit
from botocore.auth import SigV4QueryAuth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
url, secret, cluster = sys.argv[1:]
query = {name: values[0] for name, values in parse_qs(urlsplit(url).query).items()}
key, _, region = query['X-Amz-Credential'].split('/')[:3]
request = AWSRequest('GET', url.split('?')[0] + '?Action=GetCallerIdentity&Version=2011-06-15', {'x-k8s-aws-id': cluster})
request.context['timestamp'] = query['X-Amz-Date']
auth = SigV4QueryAuth(Credentials(key, secret, query['X-Amz-Security-Token']), 'sts', region, expires=60)
auth._modify_request_before_signing(request)
print(auth.signature(auth.string_to_sign(request, auth.canonical_request(request)), request))
`;

describe.skipIf(isAwsEmulatorMissing() || isToolMissing('aws'))('a cluster with scanner.eks', () => {
  let aws;
  let hub;
  let cluster;

  beforeAll(async () => {
    [aws, hub, cluster] = await Promise.all([
      startAws(),
      startTestHub({ only: ['admin'] }),
      startScriptedCluster([buildClusterRole('view', [])]),
    ]);
    for (const [name, value] of Object.entries(aws.env)) vi.stubEnv(name, value);
    const spec = { mode: 'scan', server: cluster.url, caBundle: cluster.tokens.ca, scanner: { eks: EKS_SCANNER } };
    await hub.admin.apply([buildClusterManifest('prod', spec)]);
  });
  afterAll(async () => {
    vi.unstubAllEnvs();
    await Promise.all([aws.stop(), hub.stop(), cluster.stop()]);
  });

  test("is scanned with the role's token, whose signature matches that of botocore", async () => {
    const sendSpy = vi.spyOn(STSClient.prototype, 'send');
    onTestFinished(() => {
      sendSpy.mockRestore();
      cluster.fault = undefined;
    });
    let authorization = '';
    cluster.fault = (_, response) => {
      authorization = response.req.headers.authorization;
    };
    expect((await hub.admin.reconcile('prod')).status.phase).toBe('Ready');

    const { Credentials, AssumedRoleUser } = await sendSpy.mock.results[0].value;
    expect(AssumedRoleUser.Arn).toContain('assumed-role/scanner/fleetgate-scan');
    const encodedUrl = authorization.replace('Bearer k8s-aws-v1.', '');
    const url = new URL(Buffer.from(encodedUrl, 'base64url').toString());
    expect(url.origin).toBe('https://sts.eu-west-1.amazonaws.com');
    expect(url.searchParams.get('X-Amz-SignedHeaders')).toBe('host;x-k8s-aws-id');
    const signer = await runProcess(getProgramPath('python'), [
      '-c',
      SIGNATURE_SCRIPT,
      url.href,
      Credentials.SecretAccessKey,
      'prod',
    ]);
    expect(signer.stdout.trim(), signer.stderr).toBe(url.searchParams.get('X-Amz-Signature'));
  });

  test('has a bootstrap manifest without a ServiceAccount, and no tokens command', async () => {
    const { manifest, tokensCommand } = await hub.admin.bootstrapSteps('prod');
    expect(manifest.match(/^kind: .*/gm)).toEqual(['kind: ClusterRole', 'kind: ClusterRoleBinding']);
    expect(manifest).toContain('name: fleetgate-scanners');
    expect(tokensCommand).toBeUndefined();
  });
});
