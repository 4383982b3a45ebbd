import type { Tier } from '../../../shared/domain/grants/tiers.ts';
import { CLUSTER_WIDE } from '../../../shared/domain/rbac/scope.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import type { Client, Grant } from '../../api/index.ts';
import { connectHub } from '../../login/hub-connection.ts';
import type { OutputFormat } from '../flags/flags.ts';
import { printData, printLine, printProgress } from '../output/output.ts';
import { resolveSubject, type SubjectFlags } from './subject-flags.ts';

const FILTER_FIELDS = ['cluster', 'namespace', 'tier'] as const;

interface GrantFlags extends SubjectFlags {
  cluster: string;
  namespace?: string;
  allNamespaces?: boolean;
  for?: string;
  until?: string;
  acceptPrivilegedPods?: boolean;
  name?: string;
  output: OutputFormat;
}

type RevokeFlags = SubjectFlags & Partial<Pick<Grant['spec'], (typeof FILTER_FIELDS)[number]>>;

export async function createGrant(tier: Tier, flags: GrantFlags): Promise<void> {
  const { cluster, name, acceptPrivilegedPods, output } = flags;
  const namespace = resolveNamespace(tier, flags);
  const hub = await connectHub();
  const subject = await resolveSubject(hub, flags);
  const lifetime = { for: flags.for, expiresAt: flags.until };
  const grant = await hub.grant({ subject, cluster, tier, namespace, name, acceptPrivilegedPods, ...lifetime });

  if (output === 'table') printLine(`granted ${describeGrant(grant)}, until ${grant.spec.expiresAt ?? 'revoked'}`);
  else await printData(grant, output);
  if (grant.status.message) printProgress(`Warning: it does not work yet: ${grant.status.message}`);
}

export async function revokeGrants(names: string[], flags: RevokeFlags): Promise<void> {
  const hasNames = names.length > 0;
  const hasFilter = Object.keys(flags).length > 0;
  if (hasNames === hasFilter) {
    throw new FleetgateError('Invalid', 'give either the names of Grants, or --user, --group or --bot');
  }
  const hub = await connectHub();
  // Every grant is read before any is deleted, so that a mistyped name revokes nothing.
  const grants = hasFilter
    ? await findMatchingGrants(hub, flags)
    : await Promise.all([...new Set(names)].map((name) => hub.get('grants', name)));
  for (const grant of grants) {
    await hub.delete('grants', grant.metadata.name);
    printLine(`revoked ${describeGrant(grant)}`);
  }
}

export async function printAdmissionPolicy(): Promise<void> {
  const hub = await connectHub();
  process.stdout.write(await hub.admissionPolicy());
}

function resolveNamespace(tier: Tier, { namespace, allNamespaces }: GrantFlags): string {
  if (namespace !== undefined) return namespace;
  if (allNamespaces || tier === 'cluster-admin') return CLUSTER_WIDE;
  throw new FleetgateError('Invalid', 'say where, with -n NAMESPACE or -A');
}

async function findMatchingGrants(hub: Client, flags: RevokeFlags): Promise<Grant[]> {
  const { issuer, user, group } = await resolveSubject(hub, flags);
  const matchesSubject = ({ spec: { subject } }: Grant) =>
    subject.issuer === issuer && subject.user === user && subject.group === group;
  const matchesFilter = ({ spec }: Grant) =>
    FILTER_FIELDS.every((field) => flags[field] === undefined || flags[field] === spec[field]);

  const allGrants = await hub.list('grants');
  const grants = allGrants.filter((grant) => matchesSubject(grant) && matchesFilter(grant));
  if (grants.length > 0) return grants;
  const advice = user === undefined ? '' : '; they may have one through a group, and `account disable` ends those too';
  throw new FleetgateError('NotFound', `no grant of ${issuer}:${user ?? group} matches${advice}`);
}

function describeGrant({ metadata, spec }: Grant): string {
  const { subject, tier, cluster, namespace } = spec;
  const subjectPrefix = subject.group === undefined ? '' : 'group ';
  const subjectName = `${subjectPrefix}${subject.issuer}:${subject.user ?? subject.group}`;
  const scope = namespace === CLUSTER_WIDE ? 'all' : `namespace ${namespace}`;
  return `${metadata.name}: ${subjectName} as ${tier} in ${scope} of ${cluster}`;
}
