import { afterAll, beforeAll, expect, test } from 'vitest';
import { issuerKind } from '../../../shared/domain/identity/kind.ts';
import { toTrustedIssuer } from '../../../shared/domain/identity/trust.ts';
import { buildTrustIndexEntries } from '../../../shared/domain/identity/trust-repository.ts';
import { createCa } from '../../lab/certificates.ts';
import { sendRequest } from '../../lab/request.ts';
import { startProxyLab } from './proxy-lab.ts';

let lab;
let authority;
let proxy;

beforeAll(async () => {
  [lab, authority] = await Promise.all([startProxyLab(), createCa()]);
  const spec = { type: 'x509', caBundle: authority.cert };
  const pkiIssuer = issuerKind.schema.parse({ ...lab.issuer.buildManifest('pki'), spec });
  await lab.saveItems(buildTrustIndexEntries('spec', toTrustedIssuer(pkiIssuer)));
  await lab.saveGrant({ subject: { issuer: 'pki', user: 'robot' } });

  const { cert, key } = await authority.issueServer();
  proxy = await lab.startProxyInstance(lab.table, {
    tls: { cert: cert + authority.cert, key },
    clientCa: authority.cert,
  });
});
afterAll(async () => {
  await proxy.stop();
  await lab.stop();
});

async function sendRequestSignedBy(signer) {
  const clientCertificate = await signer.issueClient({ commonName: 'robot' });
  return sendRequest(`${proxy.url}/clusters/prod/api`, { ca: proxy.ca, ...clientCertificate });
}

test('a client certificate authenticates, and the CA of the proxy is the last certificate of its chain', async () => {
  expect(proxy.ca).toBe(authority.cert);
  expect((await sendRequestSignedBy(authority)).body.headers['impersonate-uid']).toEqual(['pki:robot']);
});

test('a certificate with the same name from another CA gets 401', async () => {
  expect((await sendRequestSignedBy(await createCa())).status).toBe(401);
});
