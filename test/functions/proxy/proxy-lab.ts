import { once } from 'node:events';
import type { ClientRequest, IncomingMessage, RequestListener } from 'node:http';
import https from 'node:https';
import { startProxy } from '../../../infra/local/proxy.ts';
import { createAuthenticator } from '../../../shared/domain/authentication/authenticator.ts';
import { buildTokenEncryptionContext } from '../../../shared/domain/clusters/token-encryption.ts';
import { issuerKind } from '../../../shared/domain/identity/kind.ts';
import { toTrustedIssuer } from '../../../shared/domain/identity/trust.ts';
import { buildTrustIndexEntries } from '../../../shared/domain/identity/trust-repository.ts';
import type { AuditEvent } from '../../../shared/platform/audit/audit.ts';
import { createTableCache } from '../../../shared/platform/cache/table-cache.ts';
import { systemClock } from '../../../shared/platform/clock/clock.ts';
import { openKeyFiles } from '../../../shared/platform/encryption/key-files.ts';
import { createOutbound } from '../../../shared/platform/outbound/outbound.ts';
import { createCa } from '../../lab/certificates.ts';
import { type RequestOptions, sendRequest } from '../../lab/request.ts';
import { startServer } from '../../lab/servers.ts';
import { createTempDirectory } from '../../lab/temp-files.ts';
import { startTokenIssuer } from '../../lab/token-issuer.ts';
import { startGrantTable } from '../../shared/domain/grants/grant-table.ts';

export const PROXY_TOKEN = 'token-of-the-proxy';
export const PODS_PATH = '/clusters/prod/api/v1/namespaces/payments/pods';

/** Responds with the request as JSON. A watch gets one event, and then stays open. */
const echoRequest: RequestListener = async (incoming, response) => {
  const { method, url = '', headersDistinct: headers } = incoming;
  if (url.includes('watch=true')) {
    response.write(`${JSON.stringify({ type: 'ADDED', url })}\n`);
    return;
  }
  const body = Buffer.concat(await incoming.toArray()).toString('latin1');
  response.setHeader('content-type', 'application/json').end(JSON.stringify({ method, url, headers, body }));
};

/** Starts the real proxy in front of the cluster `prod`, whose API server is a stub that echoes each request. */
export async function startProxyLab() {
  const [grantTable, issuer, authority] = await Promise.all([startGrantTable(), startTokenIssuer(), createCa()]);
  const keys = await openKeyFiles(createTempDirectory());
  const upstreamRequests: IncomingMessage[] = [];
  let nextListener: RequestListener | undefined;
  const upstream = await startServer(
    (incoming, response) => {
      upstreamRequests.push(incoming);
      const listener = nextListener ?? echoRequest;
      nextListener = undefined;
      listener(incoming, response);
    },
    await authority.issueServer(),
  );

  async function addCluster(name: string, { server = upstream.url, uid = `uid-${name}`, mode = 'managed' } = {}) {
    const cluster = { metadata: { name, uid, resourceVersion: '1' }, spec: { mode, server, caBundle: authority.cert } };
    const encryptionContext = buildTokenEncryptionContext('proxy', cluster as never);
    const encryptedToken = await keys.encryptor.encrypt(encryptionContext, PROXY_TOKEN);
    await grantTable.saveItems([
      { pk: 'spec#Cluster', sk: name, value: cluster },
      { pk: `credential#proxy#${uid}`, sk: 'token', value: encryptedToken },
    ]);
  }

  const corpIssuer = issuerKind.schema.parse(issuer.buildManifest('corp', { reviewAudiences: ['kubernetes'] }));
  await grantTable.saveItems(buildTrustIndexEntries('spec', toTrustedIssuer(corpIssuer)));
  await addCluster('prod');

  const auditEvents: AuditEvent[] = [];
  const metrics: object[] = [];
  const outbound = createOutbound({ allowLoopback: true });

  function createDependencies(table = grantTable.table) {
    const cache = createTableCache(table, { feeds: ['spec'] });
    return {
      cache,
      authenticate: createAuthenticator({ cache, outbound }, 'audiences'),
      clock: systemClock,
      decryptor: keys.createDecryptor('proxy'),
      outbound,
      audit: { recordEvent: (event: AuditEvent) => void auditEvents.push(event), flush: async () => {} },
      writeMetrics: (values: object) => void metrics.push(values),
    };
  }

  function startProxyInstance(table = grantTable.table, options = {}) {
    const defaults = { host: '127.0.0.1', port: 0, dataDirectory: createTempDirectory() };
    return startProxy(createDependencies(table), { ...defaults, ...options });
  }

  const proxy = await startProxyInstance();

  return {
    ...grantTable,
    issuer,
    upstream,
    upstreamRequests,
    auditEvents,
    metrics,
    addCluster,
    createDependencies,
    startProxyInstance,

    /** Makes `listener` handle the next request that reaches the cluster. */
    stubNextResponse(listener: RequestListener) {
      nextListener = listener;
    },

    /** Grants `user` the viewer tier, and returns their token and a function that revokes the grant. */
    async addViewer(user: string, cluster = 'prod') {
      const revokeGrant = await grantTable.saveGrant({ subject: { issuer: 'corp', user }, cluster });
      return { token: await issuer.signToken({ sub: user }), revokeGrant };
    },

    sendRequest: (path: string, options?: RequestOptions) =>
      sendRequest(proxy.url + path, { ca: proxy.ca, ...options }),

    /** Starts a request whose body and response the test streams itself. */
    openRequest(path: string, token: string, options: https.RequestOptions = {}, instance = proxy) {
      const headers = { authorization: `Bearer ${token}`, ...options.headers };
      return https.request(instance.url + path, { ca: instance.ca, agent: false, ...options, headers });
    },

    async stop() {
      await proxy.stop();
      outbound.close();
      await Promise.all([upstream.stop(), issuer.stop(), grantTable.stop()]);
    },
  };
}

/** Ends `request`, and waits for the first chunk of its response. `outcome` resolves to `ended` or `aborted`. */
export async function waitForFirstChunk(request: ClientRequest) {
  const [response] = (await once(request.end(), 'response')) as [IncomingMessage];
  const outcome = new Promise((resolve) => {
    response.on('error', () => resolve('aborted')).on('end', () => resolve('ended'));
  });
  await once(response, 'data');
  return { response, outcome };
}
