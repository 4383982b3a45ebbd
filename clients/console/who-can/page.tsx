import { describeRequest } from '../../../shared/domain/rbac/describe.ts';
import { createAccessMethods } from '../../api/access.ts';
import { RequestCommand } from '../requests/request-command.tsx';
import { parseResourceAttributes, RequestFields } from '../requests/request-fields.tsx';
import { buildLink, type RouteQuery, useRoute } from '../routing/route.ts';
import { createAbortableConnection } from '../session/connection.ts';
import { EmptyState } from '../ui/empty-state.tsx';
import { useLoad } from '../ui/load.ts';
import { LoadBoundary } from '../ui/load-boundary.tsx';
import { Page } from '../ui/page.tsx';
import { QueryForm } from '../ui/query-form.tsx';
import { WhoCanResults } from './results.tsx';

const EXAMPLE_QUERIES = [
  { label: 'read secrets', query: { verb: 'get', resource: 'secrets' } },
  { label: 'open a shell', query: { verb: 'create', resource: 'pods/exec' } },
  { label: 'do anything', query: { verb: '*', resource: '*' } },
];

export default function WhoCanPage() {
  const { query } = useRoute();
  const { verb, resource, namespace, labels } = query;
  const hasRequest = Boolean(verb && resource);
  const resultState = useLoad((signal) => fetchResult(query, signal), [verb, resource, namespace, labels]);

  return (
    <Page title="Who can" description="Everyone who may make a request, by a cluster's own RBAC or by a grant.">
      <div class="card">
        <QueryForm submitLabel="Ask" onResubmit={resultState.reload}>
          <RequestFields />
        </QueryForm>
        {hasRequest ? <RequestCommand subcommand="who-can" query={query} /> : <ExampleQueries />}
      </div>
      {hasRequest && (
        <LoadBoundary state={resultState}>
          {({ requestDescription, result }) => (
            <WhoCanResults requestDescription={requestDescription} result={result} />
          )}
        </LoadBoundary>
      )}
    </Page>
  );
}

async function fetchResult(query: RouteQuery, signal: AbortSignal) {
  const resourceAttributes = parseResourceAttributes(query);
  if (!resourceAttributes) return undefined;
  const hub = createAccessMethods(createAbortableConnection(signal));
  const result = await hub.whoCan({ resourceAttributes, labelSelector: query.labels });
  return { requestDescription: describeRequest(resourceAttributes), result };
}

function ExampleQueries() {
  return (
    <EmptyState icon="search" title="Ask the whole fleet a question">
      For instance, who can{' '}
      {EXAMPLE_QUERIES.map(({ label, query }, index) => (
        <span key={label}>
          {index > 0 && ', or '}
          <a href={buildLink('/who-can', query)}>{label}</a>
        </span>
      ))}
      ?
    </EmptyState>
  );
}
