/** The SelfClusterAccessReview API, as the review function serves it and clients call it. */
import type { ResourceAttributes } from '../rbac/rules.ts';

export const REVIEW_GROUP = 'access.fleetgate.dev';
export const REVIEW_VERSION = 'v1alpha1';
export const REVIEW_KIND = 'SelfClusterAccessReview';
export const REVIEW_RESOURCE = 'selfclusteraccessreviews';
export const REVIEW_PATH = `/apis/${REVIEW_GROUP}/${REVIEW_VERSION}/${REVIEW_RESOURCE}` as const;

export interface ReviewSpec {
  /** By default, a review lists the clusters in which the caller may list pods somewhere, or has any grant. */
  resourceAttributes?: ResourceAttributes;
  labelSelector?: string;
  /** Limits the review to this cluster. */
  clusterName?: string;
  limit?: number;
  continue?: string;
}
