import type { Item } from '../../platform/table/item.ts';
import type { Reader } from '../../platform/table/reader.ts';
import type { Stored } from '../resources/kind.ts';
import { getResource, getResources } from '../resources/repository.ts';
import type { LoginIssuer } from './login-issuer.ts';
import type { Issuer } from './schema.ts';
import { toLoginIssuer } from './sign-in.ts';
import { ISSUER_STORAGE } from './storage.ts';
import { toTrustedIssuer } from './trust.ts';
import { buildTrustIndexEntries } from './trust-repository.ts';

// Anyone may request these two lists, so they are stored apart from the thousands of issuers that clusters can bring.
const LOGIN_PARTITION = 'spec#login';
const AUTHORIZATION_SERVER_PARTITION = 'spec#authorization-server';

export function getIssuer(reader: Reader, name: string): Promise<Stored<Issuer> | undefined> {
  return getResource(reader, ISSUER_STORAGE, name);
}

/** Returns one result for each name, in order. */
export function getIssuers(reader: Reader, names: readonly string[]): Promise<(Stored<Issuer> | undefined)[]> {
  return getResources(reader, ISSUER_STORAGE, names);
}

/** Lists the issuers that people sign in with. */
export function listLoginIssuers(reader: Reader): Promise<LoginIssuer[]> {
  return reader.query<LoginIssuer>(LOGIN_PARTITION);
}

/** Lists the URLs of the issuers from which an MCP client can get a token. */
export async function listAuthorizationServers(reader: Reader): Promise<string[]> {
  return [...new Set(await reader.query<string>(AUTHORIZATION_SERVER_PARTITION))];
}

export function buildIssuerIndexEntries(issuer: Issuer): Item[] {
  const { metadata, spec } = issuer;
  const entries: Item[] = buildTrustIndexEntries('spec', toTrustedIssuer(issuer));

  const loginIssuer = toLoginIssuer(issuer);
  if (loginIssuer) entries.push({ pk: LOGIN_PARTITION, sk: metadata.name, value: loginIssuer });

  if (spec.type === 'oidc' && spec.issuerURL) {
    // MCP clients use the first server, so issuers that people sign in with sort before those for machines only.
    const rank = spec.clientID ? 0 : 1;
    entries.push({ pk: AUTHORIZATION_SERVER_PARTITION, sk: `${rank}#${metadata.name}`, value: spec.issuerURL });
  }
  return entries;
}
