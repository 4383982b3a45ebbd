import { EXCLUSION_CAUSES } from '../../../shared/domain/doctor/exclusion-causes.ts';
import type { ExclusionReason, Finding } from '../../../shared/domain/doctor/schema.ts';
import { hasCode } from '../../../shared/platform/errors/fleetgate-error.ts';
import type { ExclusionQuery } from '../../api/doctor.ts';
import type { Client, Identity } from '../../api/index.ts';

/** A wrong prefix is usually repeated across a fleet, so a sample of this size is enough to find it. */
const MAX_EXAMINED_CLUSTERS = 500;

/** Returns the reasons why a review could exclude clusters, with the most likely cause first. */
export async function explainExclusions(hub: Client, query: ExclusionQuery): Promise<Finding[]> {
  const reasons: ExclusionReason[] = [];
  const notes: Finding[] = [];
  let examinedCount = 0;
  for await (const page of hub.omissions(query)) {
    reasons.push(...page.items);
    examinedCount += page.examined ?? 0;
    if (examinedCount >= MAX_EXAMINED_CLUSTERS && page.metadata.continue) {
      const message = `looked at the bindings of the first ${examinedCount} clusters; --cluster picks one`;
      notes.push({ level: 'ok', message });
      break;
    }
  }
  const getRank = ({ cause }: ExclusionReason) => EXCLUSION_CAUSES.indexOf(cause);
  reasons.sort((left, right) => getRank(left) - getRank(right));
  return [...reasons, ...notes];
}

export async function checkOwnAccess(hub: Client, identity: Identity, clusterName?: string): Promise<Finding[]> {
  // An operator, such as the user of the local admin token, has no issuer, so no review applies to it.
  if (!identity.groups.includes('system:authenticated')) return explainExclusions(hub, { clusterName });

  const clusters = await hub.clusters({ clusterName });
  if (clusters.length === 0) return explainEmptyReview(hub, identity, clusterName);

  const names = clusters.map((cluster) => cluster.clusterName);
  const fleetFindings = identity.role === 'none' || clusterName ? [] : await explainExclusions(hub, {});
  return [{ level: 'ok', message: 'you can reach', names }, ...fleetFindings];
}

async function explainEmptyReview(hub: Client, identity: Identity, clusterName?: string): Promise<Finding[]> {
  const query: ExclusionQuery = { person: 'self', clusterName: identity.role === 'none' ? undefined : clusterName };
  const reasons = await explainExclusions(hub, query).catch((error) => {
    // The query fails with a token that is valid only for reviews, and on a listener without the admin API.
    if (hasCode(error, 'Unauthorized') || hasCode(error, 'NotFound')) return [];
    throw error;
  });

  const findings: Finding[] = [
    { level: 'warning', message: `your review lists no ${clusterName || 'cluster'}` },
    ...reasons,
  ];
  const isExplained = reasons.some(({ level }) => level === 'problem');
  if (!isExplained) findings.push(buildNoBindingFinding(identity));
  return findings;
}

function buildNoBindingFinding({ groups }: Identity): Finding {
  const hasIssuerGroups = groups.some((group) => !group.startsWith('system:'));
  if (hasIssuerGroups) {
    return {
      level: 'warning',
      message: 'no binding or grant lets you list pods',
      advice: 'Ask for a RoleBinding or a grant. `fleetgate can-i VERB RESOURCE` finds narrower access.',
    };
  }
  return {
    level: 'warning',
    message: 'no binding or grant lets you list pods, and your token has no groups',
    advice: "If you should have some, check the Issuer's claims.groups and scopes, then sign in again.",
  };
}
