import type { Context } from 'hono';
import type { Identity } from '../../../shared/api/hub.ts';
import type { RouteAccess } from '../../../shared/api/route.ts';
import { hasHubCredential } from '../../../shared/domain/identity/caller.ts';
import { resolveRole } from '../../../shared/domain/identity/roles.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import { parseBearerToken } from '../../../shared/platform/http/credentials.ts';
import type { AdminDependencies } from './dependencies.ts';

export const ANONYMOUS: Identity = { issuer: '', username: '', groups: [], role: 'none' };

export async function authenticateActor(dependencies: AdminDependencies, c: Context): Promise<Identity> {
  // A browser sends a client certificate by itself, whichever site makes the request, so this API takes only tokens.
  const token = parseBearerToken(c.req.header('authorization'));
  const builtInAdmin = await dependencies.verifyBuiltInAdminToken?.(token);
  if (builtInAdmin) return { ...builtInAdmin, groups: [], role: 'admin' };

  const caller = await dependencies.authenticate({ token });
  // A hub credential has no role, or an admin could create one to outlast their removal.
  const role = hasHubCredential(caller) ? 'none' : resolveRole(dependencies, caller);
  const { issuer, username, groups, onlyCluster } = caller;
  return { issuer, username, groups, onlyCluster, role };
}

/** Throws `Forbidden` unless the actor has `access`. `cluster` is the one that the request's path names. */
export function authorizeActor(access: RouteAccess, actor: Identity, cluster?: string): void {
  const { issuer, username, role, onlyCluster } = actor;
  if (onlyCluster && cluster && cluster !== onlyCluster) {
    const message = `the credential is good for cluster ${onlyCluster} only`;
    throw new FleetgateError('Forbidden', message, { reason: 'other-cluster' });
  }
  if (access === 'public' || access === 'signed-in' || role === 'admin') return;
  if (access === 'auditor' && role === 'auditor') return;
  const explanation = role === 'auditor' ? 'is an auditor, and may only read' : 'is not an admin of this hub';
  throw new FleetgateError('Forbidden', `${issuer}:${username} ${explanation}`, { reason: 'not-an-admin' });
}
