/** Generates random RBAC and requests, from sets of names that are small enough for rules to match requests often. */
import type { KubernetesObject } from './kubernetes-api.ts';
import type { Random } from './random.ts';
import * as rbac from './rbac-objects.ts';

export const NAMESPACES = ['red', 'green', 'blue'];
export const SERVICE_ACCOUNTS = ['builder', 'deployer'];
// Some names are both a user and a group, and some look as if they had a prefix already.
export const USERS = ['alice', 'Alice', 'bob@example.com', 'ops', 'oidc:alice', 'zoë o’neil'];
export const GROUPS = ['ops', 'dev', '/org/qa', 'alice', 'oidc:dev', 'a,b', '*'];

/** Every generated object has this label. */
export const GENERATED_LABEL = 'lab.fleetgate.dev/generated';
const AGGREGATE_LABEL = 'lab.fleetgate.dev/aggregate-to';

const VERBS = ['get', 'list', 'create', 'delete', 'escalate'];
const API_GROUPS = ['', '', '', 'apps', 'example.com'];
const RESOURCES = ['pods', 'pods', 'deployments', 'secrets'];
const SUBRESOURCES = ['log', 'scale'];
const OBJECT_NAMES = ['x', 'y', '*'];
const ROLE_NAMES = Array.from({ length: 8 }, (_, index) => `role-${index}`);
const AGGREGATES = ['aggregate-0', 'aggregate-1'];

interface SubjectPrefixes {
  usernamePrefix?: string;
  groupsPrefix?: string;
}

function generateRule(random: Random, isClusterWide: boolean): rbac.RuleManifest {
  const verbs = random.sampleUpTo([...VERBS, '*'], 3);
  if (isClusterWide && random.generateBoolean(0.1)) return { verbs, nonResourceURLs: ['*'] };
  const resources = [...RESOURCES, '*', 'pods/log', 'deployments/scale', '*/scale', 'pods/*', '*/*', 'Pods'];
  return {
    verbs,
    apiGroups: random.sampleUpTo([...API_GROUPS, '*'], 2),
    resources: random.sampleUpTo(resources, 4),
    ...(random.generateBoolean(0.25) && {
      resourceNames: random.sampleItems([...OBJECT_NAMES, ''], random.generateInteger(3)),
    }),
  };
}

function generateSubject(
  random: Random,
  { usernamePrefix = '', groupsPrefix = '' }: SubjectPrefixes,
  isClusterWide: boolean,
) {
  const namespace = random.pickItem(NAMESPACES);
  const account = random.pickItem(SERVICE_ACCOUNTS);
  // One name in five gets the wrong prefix, or none.
  const addPrefix = (prefix: string, name: string) =>
    (random.generateBoolean(0.8) ? prefix : random.pickItem(['', 'other:'])) + name;
  if (random.generateBoolean(0.3)) return rbac.buildUser(addPrefix(usernamePrefix, random.pickItem(USERS)));
  if (random.generateBoolean(0.45)) return rbac.buildGroup(addPrefix(groupsPrefix, random.pickItem(GROUPS)));
  return random.pickItem([
    rbac.buildServiceAccount(account, namespace),
    rbac.buildServiceAccount(account, isClusterWide ? namespace : undefined),
    rbac.buildUser(`system:serviceaccount:${namespace}:${account}`),
    rbac.buildGroup(`system:serviceaccounts:${namespace}`),
    rbac.buildGroup(random.pickItem(['system:serviceaccounts', 'system:authenticated', 'system:unauthenticated'])),
    random.pickItem([rbac.buildUser('system:authenticated'), rbac.buildGroup(`${groupsPrefix}system:authenticated`)]),
  ]);
}

function addLabels(object: KubernetesObject, labels = {}): KubernetesObject {
  return { ...object, metadata: { ...object.metadata, labels: { ...labels, [GENERATED_LABEL]: 'true' } } };
}

function buildAggregatedRole(name: string): KubernetesObject {
  const { rules: _, ...role } = rbac.buildClusterRole(name, null);
  const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { [AGGREGATE_LABEL]: name } }] };
  return addLabels({ ...role, aggregationRule });
}

export function generateRbac(random: Random, prefixes: SubjectPrefixes = {}): KubernetesObject[] {
  const generateList = <T>(maxLength: number, generateItem: () => T) =>
    Array.from({ length: random.generateInteger(maxLength + 1) }, generateItem);
  const generateRules = (isClusterWide: boolean) =>
    random.generateBoolean(0.1) ? null : generateList(4, () => generateRule(random, isClusterWide));
  const generateSubjects = (isClusterWide: boolean) =>
    generateList(4, () => generateSubject(random, prefixes, isClusterWide));
  // Only some of the names get a role, so that bindings to the others are dangling.
  const sampleRoleNames = () => random.sampleItems(ROLE_NAMES, 6);
  const pickClusterRoleName = () => random.pickItem([...ROLE_NAMES, ...AGGREGATES, 'view', 'edit']);

  function generateRoleBinding(namespace: string, name: string) {
    const roleKind = random.generateBoolean(0.5) ? 'ClusterRole' : 'Role';
    const roleName = roleKind === 'ClusterRole' ? pickClusterRoleName() : random.pickItem([...ROLE_NAMES, 'view']);
    return rbac.buildRoleBinding(namespace, name, roleName, generateSubjects(false), roleKind);
  }

  const clusterRoles = sampleRoleNames().map((name) => {
    const role = rbac.buildClusterRole(name, generateRules(true));
    return addLabels(role, { [AGGREGATE_LABEL]: random.pickItem([...AGGREGATES, 'none']) });
  });
  const clusterRoleBindings = Array.from({ length: 8 }, (_, index) =>
    rbac.buildClusterRoleBinding(`binding-${index}`, pickClusterRoleName(), generateSubjects(true)),
  );
  const namespacedObjects = NAMESPACES.flatMap((namespace) => [
    ...sampleRoleNames().map((name) => rbac.buildRole(namespace, name, generateRules(false))),
    ...Array.from({ length: 10 }, (_, index) => generateRoleBinding(namespace, `binding-${index}`)),
  ]);
  return [
    ...AGGREGATES.map(buildAggregatedRole),
    ...clusterRoles,
    ...[...clusterRoleBindings, ...namespacedObjects].map((object) => addLabels(object)),
  ];
}

export function generateRequest(random: Random) {
  const namespace = random.generateBoolean(0.6) ? random.pickItem([...NAMESPACES, 'absent']) : undefined;
  if (random.generateBoolean(0.1)) return { verb: 'list', group: '', resource: 'pods', namespace };
  const pickOrWildcard = (choices: string[]) => (random.generateBoolean(0.05) ? '*' : random.pickItem(choices));
  return {
    verb: pickOrWildcard(VERBS),
    group: pickOrWildcard(API_GROUPS),
    resource: random.generateBoolean(0.05) ? 'pods/log' : pickOrWildcard(RESOURCES),
    subresource: random.generateBoolean(0.3) ? pickOrWildcard(SUBRESOURCES) : undefined,
    name: random.generateBoolean(0.4) ? random.pickItem(OBJECT_NAMES) : undefined,
    namespace,
  };
}

/** Returns a string that is equal for two lists of roles if they have the same set of rules. */
function serializeRuleSet(roles: KubernetesObject[]): string {
  const rules = roles.flatMap((role) => (role.rules as object[]) ?? []);
  const distinctRules = new Set(rules.map((rule) => JSON.stringify(rule)));
  return [...distinctRules].sort().join();
}

/** Returns whether the controller manager has filled in each generated aggregated role among `clusterRoles`. */
export function isAggregated(clusterRoles: KubernetesObject[]): boolean {
  return AGGREGATES.every((name) => {
    const aggregatedRoles = clusterRoles.filter(({ metadata }) => metadata.name === name);
    const sourceRoles = clusterRoles.filter(({ metadata }) => metadata.labels?.[AGGREGATE_LABEL] === name);
    return serializeRuleSet(aggregatedRoles) === serializeRuleSet(sourceRoles);
  });
}
