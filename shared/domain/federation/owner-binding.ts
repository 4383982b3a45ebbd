/**
 * Anyone can get a token from a CI service, with the audience, branch, workflow and environment names of their choice.
 * An OIDC identity must therefore constrain a claim that identifies the token's owner.
 */
import type { ClaimCondition } from './claim-conditions.ts';

const splitWords = (text: string) => text.trim().split(/\s+/);

/** The claims of the public issuers that identify the owner, with the most specific first. */
const OWNER_CLAIMS = splitWords(`
  sub repository_id repository project_id project_path workflow_ref job_project_id job_project_path
  repository_owner_id repository_owner namespace_id namespace_path job_namespace_id job_namespace_path
  enterprise_id enterprise organization_id organization_slug
  terraform_workspace_id terraform_project_id terraform_organization_id terraform_organization_name
`);

/** The claims whose values another owner's job can also have. For example, anyone may call a public reusable workflow. */
const CALLER_CONTROLLED_CLAIMS = new Set(
  splitWords(`
    iss aud exp iat nbf jti typ email_verified name preferred_username
    ref ref_type ref_path ref_protected head_ref base_ref sha branch tag
    environment environment_protected environment_action deployment_tier runner_environment runner_id
    workflow workflow_sha job_workflow_ref job_workflow_sha ci_config_ref_uri ci_config_sha
    event_name pipeline_source job_source run_number run_attempt user_access_level
    repository_visibility project_visibility actor actor_id user_id user_login user_email
  `),
);

const OWNER_SUBJECT_PREFIXES = new Set(['repo', 'organization', ...OWNER_CLAIMS]);

const PUBLIC_ISSUER_URL =
  /^https:\/\/(token\.actions\.githubusercontent\.com|gitlab\.com|agent\.buildkite\.com|app\.terraform\.io)\/?$/i;

export const OWNER_ADVICE =
  'must bind something that the caller cannot choose, such as the subject, repository, repository_owner_id or ' +
  'project_path; a "*" may only follow the owner and its slash';

/**
 * Returns the one of `conditions` that binds an identity to an owner, if any does. If `issuerURL` is a public issuer's,
 * only OWNER_CLAIMS qualify. For any other issuer, a claim that this module does not list also qualifies.
 */
export function findOwnerCondition(conditions: ClaimCondition[], issuerURL = ''): ClaimCondition | undefined {
  const isPublicIssuer = PUBLIC_ISSUER_URL.test(issuerURL);
  const candidates = conditions.filter(({ claim, patterns }) =>
    patterns.every((pattern) => hasFixedOwner(pattern) && (claim !== 'sub' || hasOwnerPrefix(pattern, isPublicIssuer))),
  );
  for (const ownerClaim of OWNER_CLAIMS) {
    const condition = candidates.find(({ claim }) => claim === ownerClaim);
    if (condition) return condition;
  }
  return isPublicIssuer ? undefined : candidates.find(({ claim }) => !CALLER_CONTROLLED_CLAIMS.has(claim));
}

/** A repository can choose which claims its subject consists of, so anyone can have the subject `environment:prod`. */
function hasOwnerPrefix(subject: string, isPublicIssuer: boolean): boolean {
  const prefix = /^(\w+):/.exec(subject)?.[1] ?? '';
  return isPublicIssuer ? OWNER_SUBJECT_PREFIXES.has(prefix) : !CALLER_CONTROLLED_CLAIMS.has(prefix);
}

/** `repo:acme/*` has a fixed owner. `repo:acme*` does not, because anyone can register `acme-2`. */
function hasFixedOwner(pattern: string): boolean {
  return !pattern.includes('*') || /^[^*]*[^*/:]\//.test(pattern);
}
