import type { Identity } from '../../../shared/api/hub.ts';
import { isOperator, useIdentity } from '../session/identity.ts';
import { EmptyState } from '../ui/empty-state.tsx';
import { formatQuantity } from '../ui/format.ts';
import { Page } from '../ui/page.tsx';
import { KubectlSetup } from './kubectl-setup.tsx';
import { MyClusters } from './my-clusters.tsx';
import { WhereCanI } from './where-can-i.tsx';

/** The page's description has the number of groups instead of their names if there are more than this. */
const MAX_LISTED_GROUPS = 4;

export default function MyAccessPage() {
  const identity = useIdentity();
  if (isOperator(identity)) return <OperatorPage />;
  return (
    <Page title="My access" description={describeIdentity(identity)}>
      <MyClusters />
      <WhereCanI />
      <KubectlSetup />
    </Page>
  );
}

function describeIdentity(identity: Identity): string {
  const groups = identity.groups.filter((group) => !group.startsWith('system:'));
  if (groups.length === 0) return identity.username;
  const groupSummary = groups.length > MAX_LISTED_GROUPS ? formatQuantity(groups.length, 'group') : groups.join(', ');
  return `${identity.username}, in ${groupSummary}`;
}

function OperatorPage() {
  return (
    <Page title="My access">
      <div class="card">
        <EmptyState icon="compass" title="The admin token reaches no cluster">
          It manages the hub, starting with its <a href="#/clusters">clusters</a>. Sign in with an issuer to see a
          person's access.
        </EmptyState>
      </div>
    </Page>
  );
}
