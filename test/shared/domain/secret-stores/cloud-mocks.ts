/** Loopback mocks of the operations of GCP Secret Manager and Azure Key Vault that the broker calls, based on their REST references. */
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { jwtVerify } from 'jose';
import { startServer } from '../../../lab/servers.ts';

/** `handleRead` returns `{status, body}`. */
async function startCloudMock({ isValidLogin, handleRead, unauthorizedBody }) {
  const state = { loginCount: 0, tokens: new Set(), secrets: new Map() };

  async function handleRequest(request) {
    const url = new URL(request.url, server.url);
    if (request.method === 'GET') {
      const isAuthenticated = state.tokens.has(request.headers.authorization?.replace('Bearer ', ''));
      return isAuthenticated ? handleRead(url, state.secrets) : { status: 401, body: unauthorizedBody };
    }
    const form = Object.fromEntries(new URLSearchParams(await text(request)));
    if (!(await isValidLogin(url, form))) return { status: 400, body: { error: 'invalid_grant' } };
    const token = randomUUID();
    state.loginCount += 1;
    state.tokens.add(token);
    return { status: 200, body: { access_token: token, token_type: 'Bearer', expires_in: 3599 } };
  }

  const server = await startServer(async (request, response) => {
    const { status, body } = await handleRequest(request);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  return Object.assign(state, server);
}

/** `secrets` maps a name to its versions, oldest first; `null` is a disabled one. */
export async function startGcpMock() {
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const email = 'broker@acme.iam.gserviceaccount.com';
  const buildError = (code, status, message) => ({ status: code, body: { error: { code, status, message } } });

  async function isValidLogin(url, { grant_type, assertion }) {
    const rules = { issuer: email, audience: url.href, algorithms: ['RS256'], requiredClaims: ['exp', 'iat'] };
    const verified = await jwtVerify(assertion, publicKey, rules).catch(() => undefined);
    const scope = 'https://www.googleapis.com/auth/cloud-platform';
    return grant_type === 'urn:ietf:params:oauth:grant-type:jwt-bearer' && verified?.payload.scope === scope;
  }

  function handleRead({ pathname }, secrets) {
    const pathPattern = /^\/v1\/projects\/acme\/secrets\/(?<name>[^/]+)\/versions(?:\/(?<version>[^/]+):access)?$/;
    const { name, version } = pathPattern.exec(pathname)?.groups ?? {};
    if (!name) return buildError(404, 'NOT_FOUND', 'Requested entity was not found.');
    const versions = secrets.get(name);
    const path = `projects/1/secrets/${name}`;
    if (!versions) return buildError(404, 'NOT_FOUND', `Secret [${path}] not found or has no versions.`);
    const enabledVersions = versions.flatMap((data, index) =>
      data === null ? [] : { name: `${path}/versions/${index + 1}` },
    );
    if (!version) return { status: 200, body: { versions: enabledVersions.reverse() } };
    const data = version === 'latest' ? versions.at(-1) : versions[version - 1];
    if (data === undefined)
      return buildError(404, 'NOT_FOUND', `Secret Version [${path}/versions/${version}] not found.`);
    if (data === null) return buildError(400, 'FAILED_PRECONDITION', 'Secret Version is in DISABLED state.');
    return { status: 200, body: { payload: { data: Buffer.from(data).toString('base64') || undefined } } };
  }

  const unauthorizedBody = buildError(401, 'UNAUTHENTICATED', 'Invalid credentials.').body;
  const cloud = await startCloudMock({ isValidLogin, handleRead, unauthorizedBody });
  const privateKeyPem = privateKey.export({ type: 'pkcs8', format: 'pem' });
  const keyFile = {
    type: 'service_account',
    client_email: email,
    private_key: privateKeyPem,
    token_uri: `${cloud.url}/token`,
  };
  return Object.assign(cloud, { keyFile: JSON.stringify(keyFile) });
}

/** `secrets` maps a path such as `secrets/db` to its response bodies, oldest first. A version is its number, as 32 digits. */
export function startAzureMock(clientSecret: string) {
  const isValidLogin = ({ pathname }, form) =>
    pathname === '/acme/oauth2/v2.0/token' &&
    form.grant_type === 'client_credentials' &&
    form.scope === 'https://vault.azure.net/.default' &&
    form.client_id === 'broker' &&
    form.client_secret === clientSecret;

  function handleRead({ pathname, searchParams }, secrets) {
    if (!searchParams.has('api-version')) return { status: 400, body: { error: { code: 'BadParameter' } } };
    const [, collection, name, version] = pathname.split('/');
    const code = { secrets: 'SecretNotFound', certificates: 'CertificateNotFound', keys: 'KeyNotFound' }[collection];
    const body = secrets.get(`${collection}/${name}`)?.at(version ? version - 1 : -1);
    return body ? { status: 200, body } : { status: 404, body: { error: { code } } };
  }

  return startCloudMock({ isValidLogin, handleRead, unauthorizedBody: { error: { code: 'Unauthorized' } } });
}
