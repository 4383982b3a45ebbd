import pMap from 'p-map';
import { formatTimestamp } from '../../platform/clock/clock.ts';
import { getErrorMessage } from '../../platform/errors/fleetgate-error.ts';
import { decodeContinueToken, encodeContinueToken } from '../../platform/http/paging.ts';
import { parseCaBundle } from '../../platform/outbound/ca-bundle.ts';
import type { Outbound } from '../../platform/outbound/outbound.ts';
import type { Table } from '../../platform/table/table.ts';
import { federationServerKind } from '../federation/server-schema.ts';
import { issuerKind } from '../identity/kind.ts';
import { fetchPublishedKeys } from '../identity/published-keys.ts';
import { validateSignIn } from '../identity/sign-in.ts';
import { type TrustedIssuer, toTrustedIssuer } from '../identity/trust.ts';
import { listResources } from '../resources/repository.ts';
import type { List } from '../resources/results.ts';
import type { Finding } from './schema.ts';

/** Even if every issuer of a page hangs, the page fits in the gateway's timeout of 30 s. */
const ISSUERS_PER_PAGE = 100;
const ISSUER_CONCURRENCY = 25;
const CA_EXPIRY_WARNING_MS = 30 * 86_400_000;

interface IssuerCheckDependencies {
  table: Table;
  outbound: Outbound;
}

/** Checks one page of issuers from the hub's network, as the token verifier reaches them. */
export async function checkIssuers(
  dependencies: IssuerCheckDependencies,
  continueToken: string | undefined,
): Promise<List<Finding>> {
  const after = decodeContinueToken(continueToken);
  const remaining = (await listCheckableIssuers(dependencies.table)).filter(({ name }) => name > after);
  const page = remaining.slice(0, ISSUERS_PER_PAGE);
  const findings = await pMap(page, (issuer) => checkIssuer(dependencies, issuer), { concurrency: ISSUER_CONCURRENCY });
  const nextCursor = remaining.length > page.length ? page.at(-1)?.name : undefined;
  return { items: findings.flat(), metadata: { continue: nextCursor && encodeContinueToken(nextCursor) } };
}

/** Lists the Issuers and those of FederationServers by name. The hub never calls one that has only inline keys. */
async function listCheckableIssuers(table: Table): Promise<TrustedIssuer[]> {
  const [issuers, servers] = await Promise.all([
    listResources(table, issuerKind),
    listResources(table, federationServerKind),
  ]);
  const federationIssuers = servers.flatMap(({ metadata, spec }) =>
    (spec.trustedIssuers ?? []).map((issuer) => ({ ...issuer, name: `${metadata.name}/${issuer.name}` })),
  );
  const allIssuers: TrustedIssuer[] = [...issuers.map((issuer) => toTrustedIssuer(issuer)), ...federationIssuers];
  return allIssuers.filter(({ jwks, clientID }) => !jwks || clientID).sort((a, b) => (a.name < b.name ? -1 : 1));
}

async function checkIssuer({ table, outbound }: IssuerCheckDependencies, issuer: TrustedIssuer): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const message of [await validatePublishedKeys(outbound, issuer), validateSignIn(issuer)]) {
    if (message) findings.push({ level: 'problem', message });
  }
  const caFinding = checkCaExpiry(issuer, table.clock.now());
  if (caFinding) findings.push(caFinding);
  if (findings.length === 0) findings.push({ level: 'ok', message: 'the hub has current keys' });
  return findings.map((finding) => ({ ...finding, names: [issuer.name] }));
}

/** Returns an error message, or undefined if the hub can fetch the issuer's keys or does not need to. */
async function validatePublishedKeys(outbound: Outbound, issuer: TrustedIssuer): Promise<string | undefined> {
  if (issuer.jwks || issuer.type === 'x509') return undefined;
  try {
    const keys = await fetchPublishedKeys(outbound, issuer);
    return keys.length === 0 ? 'the issuer publishes no keys' : undefined;
  } catch (error) {
    return `the hub cannot get the issuer's keys: ${getErrorMessage(error)}`;
  }
}

function checkCaExpiry({ caBundle }: TrustedIssuer, now: number): Finding | undefined {
  if (!caBundle) return undefined;
  const expiresAt = Math.max(...parseCaBundle(caBundle).map(({ validTo }) => Date.parse(validTo)));
  if (expiresAt > now + CA_EXPIRY_WARNING_MS) return undefined;
  const expiryDate = formatTimestamp(expiresAt).slice(0, 'YYYY-MM-DD'.length);
  return {
    level: expiresAt > now ? 'warning' : 'problem',
    message: `the last certificate in caBundle is valid until ${expiryDate}`,
    advice: 'Add the next CA to the bundle.',
  };
}
