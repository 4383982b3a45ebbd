import pMap from 'p-map';
import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import { formatServiceAccountUser } from '../clusters/managed-objects.ts';
import type { TokenPurpose } from '../clusters/modes.ts';
import { hasUpstreamStatus, type KubernetesApi } from '../kubernetes/api.ts';
import { describeRequest } from '../rbac/describe.ts';
import type { ResourceAttributes } from '../rbac/rules.ts';
import { SERVICE_ACCOUNTS } from './service-accounts.ts';
import { TOKEN_REQUIREMENTS } from './token-requirements.ts';

const REVIEW_CONCURRENCY = 8;
const MAX_PERMISSIONS_IN_MESSAGE = 5;

/** Reviews the identity and permissions of the token in `api`. Throws `Invalid` unless they match `purpose`. */
export async function checkToken(api: KubernetesApi, purpose: TokenPurpose): Promise<void> {
  const serviceAccount = SERVICE_ACCOUNTS[purpose];
  const { required, forbidden = [] } = TOKEN_REQUIREMENTS[purpose];
  const username = await fetchUsername(api);
  const expectedUsername = formatServiceAccountUser(serviceAccount);
  if (username !== expectedUsername) {
    const message = `the token belongs to ${username}, not to ${expectedUsername}`;
    throw new FleetgateError('Invalid', message, { reason: 'token-wrong-account' });
  }

  const decisions = await pMap(required, (request) => isAllowed(api, request), { concurrency: REVIEW_CONCURRENCY });
  const missingPermissions = required.filter((_, index) => !decisions[index]).slice(0, MAX_PERMISSIONS_IN_MESSAGE);
  if (missingPermissions.length > 0) {
    const message = `the ServiceAccount ${serviceAccount} may not ${missingPermissions.map(describeRequest).join(', ')}`;
    throw new FleetgateError('Invalid', `${message}; apply the bootstrap manifest again`, {
      reason: 'token-lacks-permission',
    });
  }
  for (const request of forbidden) {
    if (!(await isAllowed(api, request))) continue;
    const message = `the ServiceAccount ${serviceAccount} may ${describeRequest(request)}, and must not`;
    throw new FleetgateError('Invalid', `${message}; remove the binding that lets it`, {
      reason: 'token-overprivileged',
    });
  }
}

async function fetchUsername(api: KubernetesApi): Promise<string> {
  type SelfSubjectReview = { status?: { userInfo?: { username?: string } } };
  const path = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
  try {
    const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
    const review = await api.request<SelfSubjectReview>('POST', path, body);
    return String(review.status?.userInfo?.username).slice(0, 256);
  } catch (error) {
    if (hasUpstreamStatus(error, 401)) {
      throw new FleetgateError('Invalid', 'the cluster does not accept the token (401)', {
        reason: 'token-not-accepted',
      });
    }
    if (hasUpstreamStatus(error, 404)) {
      throw new FleetgateError('Invalid', 'the server is not Kubernetes 1.28 or later', {
        reason: 'unsupported-server',
      });
    }
    throw error;
  }
}

async function isAllowed(api: KubernetesApi, resourceAttributes: ResourceAttributes): Promise<boolean> {
  const review = await api.request<{ status?: { allowed?: boolean } }>(
    'POST',
    '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
    { apiVersion: 'authorization.k8s.io/v1', kind: 'SelfSubjectAccessReview', spec: { resourceAttributes } },
  );
  return review.status?.allowed === true;
}
