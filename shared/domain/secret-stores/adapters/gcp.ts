import { createPrivateKey } from 'node:crypto';
import { SignJWT } from 'jose/jwt/sign';
import type { Clock } from '../../../platform/clock/clock.ts';
import {
  createInvalidKeyError,
  createMalformedResponseError,
  createNoSuchVersionError,
  createStoreError,
  createUnexpectedStatusError,
} from '../providers/errors.ts';
import type { ProviderConfigs } from '../providers/schema.ts';
import type { StoreClient, StoreContext } from '../providers/store-client.ts';
import { parseResponseBody, trimTrailingSlashes } from './http.ts';
import { createOAuthSession, type OAuthGrant } from './oauth.ts';

interface SecretManagerResponse {
  payload: { data?: string };
  versions: { name: string }[];
  error: { status?: string; message?: string };
}

const SERVICE_NAME = 'Secret Manager';
const OAUTH_SCOPE = 'https://www.googleapis.com/auth/cloud-platform';
const ASSERTION_LIFETIME_SECONDS = 600;

/** A version is a number or an alias. */
export function createGcpClient(config: ProviderConfigs['gcpsm'], context: StoreContext): StoreClient {
  const keyFile = context.getCredential(config.auth.secretRef.secretAccessKeySecretRef);
  const session = createOAuthSession(buildGrant(keyFile, context.clock), context);
  const secretsUrl = buildSecretsUrl(config);

  async function findNewestEnabledVersion(name: string): Promise<string | undefined> {
    // The service lists the newest version first.
    const response = await session.fetchUrl(`${secretsUrl}/${name}/versions?filter=state:ENABLED&pageSize=1`);
    if (response.status !== 200) throw createUnexpectedStatusError(SERVICE_NAME, response.status);
    return parseResponseBody<SecretManagerResponse>(response).versions?.[0]?.name.split('/').pop();
  }

  async function accessVersion(name: string, version?: string): Promise<Buffer | undefined> {
    const response = await session.fetchUrl(`${secretsUrl}/${name}/versions/${version ?? 'latest'}:access`);
    const { payload, error } = parseResponseBody<SecretManagerResponse>(response);
    // A missing project or location is NOT_FOUND too, so only the message identifies a missing secret.
    if (error?.status === 'NOT_FOUND' && /^Secret\b/.test(error.message ?? '')) return undefined;
    if (error?.status === 'FAILED_PRECONDITION') {
      const canFallBack = !version && config.secretVersionSelectionPolicy === 'LatestOrFetch';
      const fallbackVersion = canFallBack && (await findNewestEnabledVersion(name));
      if (fallbackVersion) return accessVersion(name, fallbackVersion);
      throw createNoSuchVersionError('that version of the secret is disabled or destroyed');
    }
    if (response.status !== 200) throw createUnexpectedStatusError(SERVICE_NAME, response.status);
    if (!payload) throw createMalformedResponseError(SERVICE_NAME);
    return Buffer.from(payload.data ?? '', 'base64');
  }

  return {
    async readSecret(name, version) {
      if (!/^[\w-]{1,255}$/.test(name)) {
        throw createInvalidKeyError(`must be letters, digits, "-" and "_" in ${SERVICE_NAME}`);
      }
      if (version && !/^[\w-]+$/.test(version)) throw createNoSuchVersionError();
      return accessVersion(name, version);
    },
    checkConnection: session.getToken,
  };
}

function buildSecretsUrl({ projectID, location, endpoint }: ProviderConfigs['gcpsm']): string {
  const host = location ? `secretmanager.${location}.rep.googleapis.com` : 'secretmanager.googleapis.com';
  const projectUrl = `${trimTrailingSlashes(endpoint ?? `https://${host}`)}/v1/projects/${projectID}`;
  return location ? `${projectUrl}/locations/${location}/secrets` : `${projectUrl}/secrets`;
}

function buildGrant(keyFile: string, clock: Clock): OAuthGrant {
  const { email, keyId, privateKey, tokenUrl } = parseKeyFile(keyFile);

  async function buildForm() {
    const nowSeconds = Math.floor(clock.now() / 1000);
    const assertion = await new SignJWT({ iss: email, aud: tokenUrl, scope: OAUTH_SCOPE })
      .setProtectedHeader({ alg: 'RS256', typ: 'JWT', kid: keyId })
      .setIssuedAt(nowSeconds)
      .setExpirationTime(nowSeconds + ASSERTION_LIFETIME_SECONDS)
      .sign(privateKey);
    return { grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer', assertion };
  }

  return { serviceName: "Google's token service", tokenUrl, buildForm };
}

function parseKeyFile(text: string) {
  try {
    const fields = JSON.parse(text);
    return {
      email: fields.client_email as string,
      keyId: fields.private_key_id as string | undefined,
      privateKey: createPrivateKey(fields.private_key),
      tokenUrl: new URL(fields.token_uri ?? 'https://oauth2.googleapis.com/token').href,
    };
  } catch {
    throw createStoreError('credential-invalid', "its credential is not a service account's JSON key file");
  }
}
