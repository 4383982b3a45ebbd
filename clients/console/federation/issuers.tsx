import { DEFAULT_AUDIENCE } from '../../../shared/domain/federation/protocol.ts';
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

const hub = createFederationMethods(connection);

export function IssuersTab() {
  const { q: search } = useRoute().query;
  const issuersState = useLoad(fetchTrustedIssuers, []);
  const noIssuers = (
    <EmptyState icon="person" title="No issuer is trusted">
      Apply a FederationServer with <code>trustedIssuers</code>.
    </EmptyState>
  );
  return (
    <Card
      title="Trusted issuers"
      description="The clusters and CI systems whose tokens the broker accepts."
      actions={<SearchBox label="Search issuers" />}
    >
      <LoadBoundary state={issuersState}>
        {(issuers) => (
          <Table
            label="Trusted issuers"
            rows={filterBySearch(issuers, search, ({ name, issuerURL, labels }) => [
              name,
              issuerURL,
              formatLabelPairs(labels),
            ])}
            emptyState={issuers.length > 0 ? <NoMatches /> : noIssuers}
            columns={{
              Issuer: ({ name, issuerURL }) => (
                <CaptionedCell caption={issuerURL}>
                  <b>{name}</b>
                </CaptionedCell>
              ),
              Audiences: ({ audiences }) => <Chips values={audiences?.length ? audiences : [DEFAULT_AUDIENCE]} />,
              Keys: ({ jwks, jwksURL }) => (jwks ? 'Inline' : (jwksURL ?? 'By discovery')),
              Labels: ({ labels }) => <Chips values={formatLabelPairs(labels)} maxVisible={3} />,
              'Declared in': ({ serverName }) => serverName,
            }}
          />
        )}
      </LoadBoundary>
    </Card>
  );
}

/** Returns the trusted issuers of every FederationServer. */
async function fetchTrustedIssuers() {
  const servers = await hub.federationServers();
  return servers.flatMap(({ metadata, spec }) =>
    (spec.trustedIssuers ?? []).map((issuer) => ({ ...issuer, serverName: metadata.name })),
  );
}
