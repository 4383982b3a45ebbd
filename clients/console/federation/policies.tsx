import type {
  FederationAuthorization,
  IssuerSelector,
} from '../../../shared/domain/federation/authorization-schema.ts';
import { createFederationMethods } from '../../api/federation.ts';
import { useRoute } from '../routing/route.ts';
import { connection } from '../session/connection.ts';
import { Chips } from '../ui/badge.tsx';
import { EmptyState, NoMatches } from '../ui/empty-state.tsx';
import { SearchBox } from '../ui/filters.tsx';
import { formatLabelPairs } from '../ui/format.ts';
import { useLoad } from '../ui/load.ts';
import { LoadBoundary } from '../ui/load-boundary.tsx';
import { Card } from '../ui/page.tsx';
import { filterBySearch } from '../ui/search.ts';
import { CaptionedCell, Table } from '../ui/table.tsx';
import { PolicyCheck } from './policy-check.tsx';
import { ValidationStatus } from './validation-status.tsx';

const hub = createFederationMethods(connection);

type PolicySpec = FederationAuthorization['spec'];

export function PoliciesTab() {
  const { q: search } = useRoute().query;
  const policiesState = useLoad(hub.federationAuthorizations, []);
  const noPolicies = (
    <EmptyState icon="lock" title="No policies, so every read is denied">
      Apply a FederationAuthorization with <code>fleetgate apply</code>.
    </EmptyState>
  );
  return (
    <>
      <PolicyCheck />
      <Card
        title="Policies"
        description="Whatever no policy allows is denied."
        actions={<SearchBox label="Search policies" />}
      >
        <LoadBoundary state={policiesState}>
          {(policies) => (
            <Table
              label="Policies"
              rows={filterBySearch(policies, search, getSearchableValues)}
              getRowKey={({ metadata }) => metadata.name}
              emptyState={policies.length > 0 ? <NoMatches /> : noPolicies}
              columns={{
                Policy: ({ metadata }) => <b>{metadata.name}</b>,
                Identity: ({ spec }) => (
                  <CaptionedCell caption={describeIssuers(spec.identity)}>
                    <Chips values={formatConditions(spec.identity)} />
                  </CaptionedCell>
                ),
                'May read': ({ spec }) => <AllowRules rules={spec.allow} />,
                Status: ({ status }) => <ValidationStatus errors={status.problems} />,
              }}
            />
          )}
        </LoadBoundary>
      </Card>
    </>
  );
}

function AllowRules({ rules }: { rules: PolicySpec['allow'] }) {
  if (rules.length === 0) return <span class="muted">Nothing</span>;
  return (
    <ul class="unstyled-list">
      {rules.map(({ store, keys }, index) => (
        <li key={index}>
          {store} <Chips values={keys} maxVisible={4} />
        </li>
      ))}
    </ul>
  );
}

function getSearchableValues({ metadata, spec }: FederationAuthorization) {
  const storesAndKeys = spec.allow.map(({ store, keys }) => [store, keys]);
  return [metadata.name, describeIssuers(spec.identity), formatConditions(spec.identity), storesAndKeys];
}

/** Returns the ServiceAccount pattern, or `claim=value` for each claim that a token must have. */
function formatConditions({ kubernetes, oidc }: PolicySpec['identity']): string[] {
  if (kubernetes) return [kubernetes.serviceAccount];
  const conditions = oidc?.subject ? [`sub=${oidc.subject}`] : [];
  for (const [claimName, expected] of Object.entries(oidc?.claims ?? {})) {
    const expectedValues = Array.isArray(expected) ? expected : [expected];
    conditions.push(`${claimName}=${expectedValues.join(' | ')}`);
  }
  return conditions;
}

function describeIssuers({ kubernetes, oidc }: PolicySpec['identity']): string {
  const { issuer, issuerSelector = {} } = kubernetes ?? oidc ?? {};
  const identityKind = kubernetes ? 'ServiceAccount' : 'Token';
  return `${identityKind} of ${issuer ?? describeSelector(issuerSelector)}`;
}

function describeSelector({ matchLabels, matchExpressions = [] }: IssuerSelector): string {
  const expressions = matchExpressions.map(({ key, operator, values }) =>
    values?.length ? `${key} ${operator} (${values.join(', ')})` : `${key} ${operator}`,
  );
  const requirements = [...formatLabelPairs(matchLabels), ...expressions];
  return requirements.length > 0 ? `any issuer with ${requirements.join(', ')}` : 'any issuer';
}
