import { readFile } from 'node:fs/promises';
import { createInterface } from 'node:readline/promises';
import type { LoginIssuer } from '../../../shared/domain/identity/login-issuer.ts';
import { decodeText } from '../../../shared/platform/documents/decode-text.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import { toCaBundlePem } from '../../../shared/platform/outbound/ca-bundle.ts';
import { isLoopbackUrl } from '../../../shared/platform/outbound/url-policy.ts';
import { connectHub } from '../../login/hub-connection.ts';
import { getOidcClient, type SignInRequest } from '../../login/session.ts';
import { printProgress } from '../output/output.ts';

/** Completes `request` with the OAuth client to sign in with, which it selects from the hub's issuers. */
export async function prepareSignIn(
  request: Omit<SignInRequest, 'client'>,
  issuerName?: string,
): Promise<SignInRequest> {
  const { hub: url, hubCa: ca, cluster } = request;
  if (url.startsWith('http:') && !isLoopbackUrl(new URL(url))) {
    throw new FleetgateError('Invalid', `${url} would get your token unencrypted; use https`);
  }
  const hub = await connectHub({ url, ca });
  const issuer = await selectIssuer(await hub.loginIssuers(), issuerName);
  return { ...request, client: getOidcClient(issuer, cluster) };
}

export async function readCaFile(path: string | undefined): Promise<string | undefined> {
  return path ? toCaBundlePem(decodeText(await readFile(path))) : undefined;
}

async function selectIssuer(issuers: LoginIssuer[], requestedName: string | undefined): Promise<LoginIssuer> {
  if (issuers.length === 0) {
    const advice = 'an admin must give an Issuer a clientID; until then, put a token in FLEETGATE_TOKEN';
    throw new FleetgateError('Invalid', `this hub has no issuer to sign in with: ${advice}`);
  }
  const name = requestedName ?? (await selectIssuerName(issuers));
  const selectedIssuer = issuers.find((issuer) => issuer.name === name);
  if (selectedIssuer) return selectedIssuer;

  const cause = name ? `no issuer named ${name} has a clientID` : 'this hub has several issuers';
  const issuerNames = issuers.map((issuer) => issuer.name);
  throw new FleetgateError('Invalid', `${cause}; give --issuer ${issuerNames.join(' or ')}`);
}

/** Returns the name of the only issuer, or prompts for one of several if standard input is a terminal. */
async function selectIssuerName(issuers: LoginIssuer[]): Promise<string | undefined> {
  if (issuers.length === 1) return issuers[0]?.name;
  if (!process.stdin.isTTY) return undefined;

  for (const [index, { name, issuerURL }] of issuers.entries()) printProgress(`  ${index + 1}  ${name}  ${issuerURL}`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const input = await terminal.question('Sign in with which issuer? ').finally(() => terminal.close());
  const numberOrName = input.trim();
  return issuers[Number(numberOrName) - 1]?.name ?? numberOrName;
}
