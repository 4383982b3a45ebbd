import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { REVIEW_PATH } from '../../../shared/domain/reviews/protocol.ts';
import { createCa } from '../../lab/certificates.ts';
import { sendRequest } from '../../lab/request.ts';
import { startTokenIssuer } from '../../lab/token-issuer.ts';
import { buildGatewayEvent } from './harness/events.ts';
import { buildExposureManifests } from './harness/exposed-secret.ts';
import { sendReview } from './harness/reviews.ts';

export function defineCertificateTests(fixture) {
  let lambdas;
  let plainUrl;
  let mutualTlsUrl;
  let clientTls;

  beforeAll(async () => {
    const { hub, production } = fixture;
    const { homeStack, clientCa, createStackLambda } = production;
    const spec = { type: 'x509', caBundle: clientCa.cert };
    await hub.admin.put('issuers', {
      apiVersion: 'fleetgate.dev/v1alpha1',
      kind: 'Issuer',
      metadata: { name: 'pki' },
      spec,
    });
    lambdas = { review: createStackLambda(homeStack, 'review'), broker: createStackLambda(homeStack, 'broker') };
    const tls = { ...(await clientCa.issueServer()), ca: clientCa.cert };
    plainUrl = await hub.startGateway(lambdas, { domainName: 'hub.example.com' });
    mutualTlsUrl = await hub.startGateway(lambdas, { domainName: 'mtls.example.com', tls });
    clientTls = { ...(await clientCa.issueClient({ commonName: 'fay', organizations: ['ops'] })), ca: clientCa.cert };
  });
  afterAll(() => fixture.hub.admin.delete('issuers', 'pki'));

  /** Builds headers that claim the mutual-TLS host name, and carry the certificate as reverse proxies commonly do. */
  function buildForgedHeaders() {
    const encodedCertificate = encodeURIComponent(clientTls.cert);
    return {
      host: 'mtls.example.com',
      'x-forwarded-host': 'mtls.example.com',
      'x-amzn-mtls-clientcert': encodedCertificate,
      'x-forwarded-client-cert': encodedCertificate,
      'ssl-client-cert': encodedCertificate,
    };
  }

  test('a review by certificate succeeds only on the mutual-TLS host', async () => {
    expect((await sendReview(mutualTlsUrl, clientTls)).body.status.user).toMatchObject({
      issuer: 'pki',
      username: 'fay',
    });
    expect((await sendReview(plainUrl)).status).toBe(401);
    expect((await sendReview(plainUrl, { headers: buildForgedHeaders() })).status).toBe(401);

    const getReviewStatus = async (host, pem) =>
      (await lambdas.review.invoke(buildGatewayEvent({ method: 'POST', url: REVIEW_PATH }, host, pem))).statusCode;
    const untrustedClient = await (await createCa()).issueClient({ commonName: 'fay' });
    expect(await getReviewStatus('mtls.example.com', undefined)).toBe(401);
    expect(await getReviewStatus('mtls.example.com', untrustedClient.cert)).toBe(401);
    expect(await getReviewStatus('another.example.com', clientTls.cert)).toBe(401);
  });

  test('a store that requires a certificate serves secrets only on the mutual-TLS host', async () => {
    const { hub } = fixture;
    const issuer = hub.stopWithHub(await startTokenIssuer());
    const command = new CreateSecretCommand({ Name: 'exposed/strict', SecretString: 'behind a certificate' });
    await new SecretsManagerClient(hub.aws.clientConfig).send(command);
    await hub.admin.apply(
      buildExposureManifests('strict', issuer, { region: hub.aws.region, requireClientCertificate: true }),
    );

    const token = await issuer.signToken({ sub: 'job' });
    const readSecret = (url, { headers = {}, ...tls } = {}) =>
      sendRequest(`${url}/secretstore/strict/secrets/exposed/strict`, {
        ...tls,
        body: {},
        headers: { ...headers, 'x-workload-token': token },
      });
    expect(await readSecret(mutualTlsUrl, clientTls)).toMatchObject({
      status: 200,
      body: { value: 'behind a certificate' },
    });
    const denial = { status: 403, body: { message: expect.stringContaining('certificate') } };
    expect(await readSecret(plainUrl)).toMatchObject(denial);
    expect(await readSecret(plainUrl, { headers: buildForgedHeaders() })).toMatchObject(denial);
  });
}
