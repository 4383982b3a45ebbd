// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are key templates
import { describe, expect, test } from 'vitest';
import { federationAuthorizationKind } from '../../../../shared/domain/federation/authorization-schema.ts';
import { decideSecretAccess } from '../../../../shared/domain/federation/decision.ts';
import { toPolicy } from '../../../../shared/domain/federation/policy.ts';
import {
  buildPolicyIndexEntries,
  buildShapeEntry,
  findCandidatePolicies,
} from '../../../../shared/domain/federation/policy-repository.ts';
import { parseSchema } from '../../../../shared/platform/validation/validate.ts';
import { buildAuthorization } from '../../../functions/broker/manifests.ts';

const GITHUB_ISSUER_URL = 'https://token.actions.githubusercontent.com';

function buildPolicy(identity, keys = ['**'], name = 'p') {
  return toPolicy(parseSchema(federationAuthorizationKind.schema, buildAuthorization(name, identity, { s: keys })));
}

/** Creates an in-memory Reader of the index entries of `policies`. */
function createIndexReader(policies) {
  const entries = policies.flatMap((policy) => [buildShapeEntry(policy), ...buildPolicyIndexEntries(policy)]);
  const partitions = new Map();
  for (const { pk, sk, value } of entries) partitions.set(pk, (partitions.get(pk) ?? new Map()).set(sk, value));
  return { query: async (pk) => [...(partitions.get(pk)?.values() ?? [])] };
}

/** Decides with the index and without it, and asserts that the index does not change the decision. */
async function isAllowed(policy, workload, key = 'k', provider = { aws: {} }) {
  const query = { workload, store: 's', key };
  const resolvedStore = { entry: {}, manifest: { spec: { provider } } };
  const candidates = await findCandidatePolicies(createIndexReader([policy]), workload);
  const { allowed } = decideSecretAccess(query, candidates, resolvedStore);
  expect(decideSecretAccess(query, [policy], resolvedStore).allowed).toBe(allowed);
  return allowed;
}

const buildPodWorkload = (account, issuer = 'eu', issuerLabels = {}) => ({
  issuer,
  issuerLabels,
  claims: { sub: `system:serviceaccount:${account.replace('/', ':')}` },
});
const buildJobWorkload = (claims) => ({
  issuer: 'ci',
  claims: { iss: GITHUB_ISSUER_URL, sub: 'repo:acme/app:ref:refs/heads/main', ...claims },
});

describe('a kubernetes identity', () => {
  const buildEnvSelector = (operator, values) => ({ matchExpressions: [{ key: 'env', operator, values }] });
  const prod = buildPodWorkload('app/eso', 'x', { env: 'prod' });
  const dev = buildPodWorkload('app/eso', 'x', { env: 'dev' });
  const unlabelled = buildPodWorkload('app/eso', 'x');

  test.each([
    [{ issuer: 'eu' }, buildPodWorkload('app/eso'), buildPodWorkload('app/eso', 'us')],
    [{ issuer: 'eu' }, buildPodWorkload('app/eso'), buildPodWorkload('app/eso-2')],
    [{ issuer: 'eu' }, buildPodWorkload('app/eso'), { issuer: 'eu', claims: { sub: 'app/eso' } }],
    [{ issuer: 'eu', serviceAccount: '*/eso' }, buildPodWorkload('web/eso'), buildPodWorkload('web/other')],
    [{ issuer: 'eu', serviceAccount: 'app/*' }, buildPodWorkload('app/any'), buildPodWorkload('web/any')],
    [{ issuer: 'eu', serviceAccount: '*/*' }, buildPodWorkload('a/b'), { ...buildJobWorkload(), issuer: 'eu' }],
    [{ issuerSelector: { matchLabels: { env: 'prod' } } }, prod, dev],
    [{ issuerSelector: buildEnvSelector('In', ['qa', 'prod']) }, prod, unlabelled],
    [{ issuerSelector: buildEnvSelector('NotIn', ['prod']) }, unlabelled, prod],
    [{ issuerSelector: buildEnvSelector('Exists') }, dev, unlabelled],
    [{ issuerSelector: buildEnvSelector('DoesNotExist') }, unlabelled, dev],
  ])('%j', async (identity, allowed, denied) => {
    const policy = buildPolicy({ kubernetes: { serviceAccount: 'app/eso', ...identity } });
    expect([await isAllowed(policy, allowed), await isAllowed(policy, denied)]).toEqual([true, false]);
  });

  test('one policy gives each cluster and namespace its own keys', async () => {
    const policy = buildPolicy({ kubernetes: { issuerSelector: {}, serviceAccount: '*/eso' } }, [
      '${issuer}/${namespace}/*',
    ]);
    expect(await isAllowed(policy, buildPodWorkload('app/eso'), 'eu/app/db')).toBe(true);
    expect(await isAllowed(policy, buildPodWorkload('app/eso'), 'us/app/db')).toBe(false);
    expect(await isAllowed(policy, buildPodWorkload('app/eso'), 'eu/web/db')).toBe(false);
  });

  test('a leading slash does not reach a level above the pattern in a store that drops it', async () => {
    const policy = buildPolicy({ kubernetes: { issuer: 'eu', serviceAccount: 'app/eso' } }, ['*/*', '/app/db/*']);
    expect(await isAllowed(policy, buildPodWorkload('app/eso'), '/top', { vault: {} })).toBe(false);
    expect(await isAllowed(policy, buildPodWorkload('app/eso'), '/app/db/x', { vault: {} })).toBe(true);
    expect(await isAllowed(policy, buildPodWorkload('app/eso'), '/top')).toBe(true);
  });
});

describe('an OIDC identity', () => {
  const app = { repository: 'acme/app' };

  test.each([
    [{ subject: 'repo:acme/app:ref:refs/heads/main' }, {}, { sub: 'repo:acme/app:ref:refs/heads/main-2' }],
    [{ subject: 'repo:acme/app:*' }, { sub: 'repo:acme/app:ref:refs/heads/a/b' }, { sub: 'repo:acme/app-2:ref:x' }],
    [{ claims: { repository: ['acme/*', 'other/app'] } }, { repository: 'other/app' }, { repository: 'other/web' }],
    [{ claims: { repository_id: 42 } }, { repository_id: '42' }, { repository_id: '420' }],
    [{ claims: { ...app, ref: 'refs/tags/*' } }, { ...app, ref: 'refs/tags/v1' }, app],
    [
      { claims: { ...app, actor: 'renovate[bot]' } },
      { ...app, actor: 'renovate[bot]' },
      { ...app, actor: 'renovateb' },
    ],
    [{ claims: { 'org.teams': 'sre' } }, { iss: 'https://sso.example.com', org: { teams: ['qa', 'sre'] } }, {}],
  ])('%j', async (identity, allowed, denied) => {
    const policy = buildPolicy({ oidc: { issuer: 'ci', ...identity } });
    expect([
      await isAllowed(policy, buildJobWorkload(allowed)),
      await isAllowed(policy, buildJobWorkload(denied)),
    ]).toEqual([true, false]);
  });

  test.each([
    {},
    { claims: {} },
    { subject: '*' },
    { subject: 'repo:*' },
    { subject: 'repo:acme*' },
    { subject: 'environment:prod' },
    { subject: 'ref:refs/heads/*' },
    { subject: 'repo:*/app:*' },
    { claims: { aud: 'secureguard-federation', ref: 'refs/heads/main', environment: 'prod', workflow: 'deploy' } },
    { claims: { job_workflow_ref: 'acme/shared/.github/workflows/deploy.yml@refs/heads/main' } },
    { claims: { repository: ['acme/app', '*'] } },
  ])('%j binds no owner, and is rejected', (identity) => {
    expect(() => buildPolicy({ oidc: { issuer: 'ci', ...identity } })).toThrow('that the caller cannot choose');
  });

  test('an unknown claim binds an owner only at an issuer that is not public', async () => {
    const policy = buildPolicy({ oidc: { issuer: 'ci', claims: { team: 'sre' } } });
    expect(await isAllowed(policy, buildJobWorkload({ team: 'sre', iss: 'https://ci.example.com' }))).toBe(true);
    expect(await isAllowed(policy, buildJobWorkload({ team: 'sre' }))).toBe(false);
  });

  test.each([
    ['https://agent.buildkite.com', { pipeline_slug: 'deploy' }, { organization_slug: 'acme' }],
    ['https://app.terraform.io', { terraform_workspace_name: 'prod' }, { terraform_organization_id: 'org-1' }],
    ['https://app.terraform.io', { terraform_run_phase: 'apply' }, { sub: 'organization:acme:project:web' }],
  ])('at %s, %j is sufficient only together with %j', async (iss, callerControlledClaims, ownerClaims) => {
    const isAllowedByClaims = (claims) =>
      isAllowed(buildPolicy({ oidc: { issuer: 'ci', claims } }), buildJobWorkload({ ...claims, iss }));
    expect([
      await isAllowedByClaims(callerControlledClaims),
      await isAllowedByClaims({ ...callerControlledClaims, ...ownerClaims }),
    ]).toEqual([false, true]);
  });
});

test('among 10,000 policies, a lookup reads only those of its workload', async () => {
  const identityBuilders = [
    (index) => ({ kubernetes: { issuer: `c${index}`, serviceAccount: 'app/eso' } }),
    (index) => ({ kubernetes: { issuerSelector: { matchLabels: { site: `s${index}` } }, serviceAccount: '*/eso' } }),
    (index) => ({ oidc: { issuer: 'ci', subject: `repo:acme/app${index}:*` } }),
    (index) => ({ oidc: { issuer: 'ci', claims: { ref: 'refs/heads/main', repository_id: index } } }),
  ];
  const indexReader = createIndexReader(
    Array.from({ length: 10_000 }, (_, index) => buildPolicy(identityBuilders[index % 4](index), ['*'], `p${index}`)),
  );
  const findPolicyNames = async (workload) =>
    (await findCandidatePolicies(indexReader, workload)).map(({ name }) => name);
  expect(await findPolicyNames(buildPodWorkload('app/eso', 'c4', { site: 's5' }))).toEqual(['p4', 'p5']);
  expect(await findPolicyNames(buildJobWorkload({ sub: 'repo:acme/app6:ref:x', repository_id: '7' }))).toEqual([
    'p6',
    'p7',
  ]);
});
