import { REVIEW_PATH } from '../../../../shared/domain/reviews/protocol.ts';
import { buildRoleBinding, buildUser } from '../../../lab/rbac-objects.ts';
import { sendRequest } from '../../../lab/request.ts';

export function sendReview(hubUrl, options = {}) {
  return sendRequest(hubUrl + REVIEW_PATH, { body: {}, ...options });
}

/** Returns the namespaces of the cluster `prod` that a review lists. Throws if the review fails. */
export async function getReviewedNamespaces(hubUrl, token) {
  const { status, body, text } = await sendReview(hubUrl, { token });
  if (status !== 201) throw new Error(`the review failed with status ${status}: ${text}`);
  return body.status.clusters.find(({ clusterName }) => clusterName === 'prod')?.namespaces ?? [];
}

/** Creates `namespace`, binds `username` to the role `view` in it, and returns the binding. */
export async function bindViewRole(cluster, username, namespace) {
  await cluster.createNamespaces(namespace);
  const binding = buildRoleBinding(namespace, username, 'view', [buildUser(username)]);
  await cluster.applyObjects(binding);
  return binding;
}
