import { describeRequest } from '../../../shared/domain/rbac/describe.ts';
import { createReviewMethods } from '../../api/reviews.ts';
import { RequestCommand } from '../requests/request-command.tsx';
import { parseResourceAttributes, RequestFields } from '../requests/request-fields.tsx';
import { type RouteQuery, useRoute } from '../routing/route.ts';
import { connection } from '../session/connection.ts';
import { EmptyState } from '../ui/empty-state.tsx';
import { useLoad } from '../ui/load.ts';
import { LoadBoundary } from '../ui/load-boundary.tsx';
import { Card } from '../ui/page.tsx';
import { QueryForm } from '../ui/query-form.tsx';
import { Table } from '../ui/table.tsx';
import { buildClusterColumns } from './cluster-columns.tsx';

const hub = createReviewMethods(connection);

export function WhereCanI() {
  const { query } = useRoute();
  const { verb, resource, namespace, labels } = query;
  const resultState = useLoad(() => fetchAllowedClusters(query), [verb, resource, namespace, labels]);

  return (
    <Card title="Where can I…?" description="Ask every cluster at once, as with kubectl auth can-i.">
      <QueryForm submitLabel="Ask" onResubmit={resultState.reload}>
        <RequestFields />
      </QueryForm>
      {verb && resource && (
        <LoadBoundary state={resultState}>
          {({ entries, requestDescription }) => (
            <>
              <RequestCommand subcommand="can-i" query={query} />
              <Table
                columns={buildClusterColumns()}
                getRowKey={({ clusterName }) => clusterName}
                label={`Clusters where you can ${requestDescription}`}
                rows={entries}
                emptyState={<EmptyState icon="lock" title={`No cluster lets you ${requestDescription}`} />}
              />
            </>
          )}
        </LoadBoundary>
      )}
    </Card>
  );
}

async function fetchAllowedClusters(query: RouteQuery) {
  const resourceAttributes = parseResourceAttributes(query);
  if (!resourceAttributes) return undefined;
  const entries = await hub.clusters({ resourceAttributes, labelSelector: query.labels });
  return { entries, requestDescription: describeRequest(resourceAttributes) };
}
