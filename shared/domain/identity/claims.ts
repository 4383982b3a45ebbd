import { type Caller, createUnauthorizedError } from './caller.ts';
import type { TrustedIssuer } from './trust.ts';

export type Claims = Record<string, unknown>;

/** Each group costs a review one read. The limits of identity providers are between 100 and 1,000 groups. */
const MAX_GROUPS = 2000;
const SERVICE_ACCOUNT_PATTERN = /^system:serviceaccount:(?<namespace>[^:]+):(?<name>[^:]+)$/;

/**
 * Returns the claim whose literal name is `path`. Otherwise it reads `path` as a dotted path, whose segments may
 * themselves contain dots, as in `kubernetes.io.pod.name`.
 */
export function getClaim(claims: unknown, path: string): unknown {
  if (typeof claims !== 'object' || claims === null) return undefined;
  if (Object.hasOwn(claims, path)) return (claims as Claims)[path];
  for (let dotIndex = path.indexOf('.'); dotIndex > 0; dotIndex = path.indexOf('.', dotIndex + 1)) {
    const segment = path.slice(0, dotIndex);
    if (!Object.hasOwn(claims, segment)) continue;
    const value = getClaim((claims as Claims)[segment], path.slice(dotIndex + 1));
    if (value !== undefined) return value;
  }
  return undefined;
}

/** Returns the strings in `claim`, which may be a single value or a list. */
export function toStringList(claim: unknown): string[] {
  return (Array.isArray(claim) ? claim : [claim]).filter((value) => typeof value === 'string');
}

export function parseServiceAccountUsername(username: unknown): { namespace: string; name: string } | undefined {
  if (typeof username !== 'string') return undefined;
  const { namespace, name } = SERVICE_ACCOUNT_PATTERN.exec(username)?.groups ?? {};
  return namespace && name ? { namespace, name } : undefined;
}

/** Builds the caller that the claims of a verified token identify. */
export function buildCallerFromClaims(issuer: TrustedIssuer, claims: Claims): Caller {
  const unmetClaim = findUnmetClaim(claims, issuer.requiredClaims);
  if (unmetClaim) {
    const message = `the token lacks the ${unmetClaim} that issuer ${issuer.name} requires`;
    throw createUnauthorizedError('required-claim', message);
  }

  const serviceAccount = issuer.type === 'oidc' ? undefined : parseServiceAccountUsername(claims.sub);
  if (serviceAccount) {
    const groups = ['system:serviceaccounts', `system:serviceaccounts:${serviceAccount.namespace}`];
    return buildCaller(issuer, 'kubernetes', claims.sub as string, groups);
  }
  if (issuer.type === 'kubernetes') {
    throw createUnauthorizedError('not-service-account', `issuer ${issuer.name} may assert only ServiceAccounts`);
  }
  const username = parseUsernameClaim(claims, issuer.claims?.username);
  const groups = parseGroupsClaim(claims, issuer.claims?.groups);
  return buildExternalCaller(issuer, username, groups);
}

/**
 * Builds a caller for an issuer that is not a cluster. Kubernetes gives special meaning to `system:` names, so this
 * rejects such a `username` and drops such `groups`.
 */
export function buildExternalCaller(issuer: TrustedIssuer, username: string, groups: string[]): Caller {
  if (username.startsWith('system:')) {
    throw createUnauthorizedError('reserved-username', `issuer ${issuer.name} may not assert a system: username`);
  }
  const allowedGroups = new Set(groups.filter((group) => group !== '' && !group.startsWith('system:')));
  if (allowedGroups.size > MAX_GROUPS) {
    const message = `the caller has ${allowedGroups.size} groups; the limit is ${MAX_GROUPS}`;
    throw createUnauthorizedError('too-many-groups', message);
  }
  return buildCaller(issuer, issuer.type ?? 'oidc', username, [...allowedGroups]);
}

function buildCaller(issuer: TrustedIssuer, type: Caller['issuerType'], username: string, groups: string[]): Caller {
  return {
    issuer: issuer.name,
    issuerType: type,
    issuerLabels: issuer.labels,
    username,
    groups: [...groups, 'system:authenticated'],
  };
}

/** Returns the path of the first required claim that has no allowed value. A list needs to contain only one. */
function findUnmetClaim(claims: Claims, requiredClaims: TrustedIssuer['requiredClaims'] = {}): string | undefined {
  for (const [path, allowedValues] of Object.entries(requiredClaims)) {
    const actualValues = [getClaim(claims, path)]
      .flat()
      .filter((value) => value !== undefined && typeof value !== 'object')
      .map(String);
    const isMet = [allowedValues].flat().some((value) => actualValues.includes(String(value)));
    if (!isMet) return path;
  }
  return undefined;
}

function parseUsernameClaim(claims: Claims, path = 'sub'): string {
  const username = getClaim(claims, path);
  if (typeof username !== 'string' || username === '') {
    throw createUnauthorizedError('no-username', `the token has no ${path} claim to use as the username`);
  }
  // As in Kubernetes, a token without `email_verified` is accepted. Some providers send the claim as a string.
  if (path === 'email' && String(claims.email_verified ?? true) !== 'true') {
    throw createUnauthorizedError('email-unverified', 'the email address in the token is not verified');
  }
  return username;
}

function parseGroupsClaim(claims: Claims, path = 'groups'): string[] {
  if (getClaim(claims._claim_names, path) !== undefined || (path === 'groups' && claims.hasgroups)) {
    throw createUnauthorizedError(
      'groups-overage',
      `the issuer sent an overage marker (_claim_names.${path} or hasgroups) in place of the user's groups; ` +
        'use app roles, or send only the groups assigned to the application',
    );
  }
  const groups = [getClaim(claims, path) ?? []].flat();
  if (groups.every((group) => typeof group === 'string')) return groups;
  const message = `the token's ${path} claim is neither a string nor a list of strings`;
  throw createUnauthorizedError('invalid-groups', message);
}
