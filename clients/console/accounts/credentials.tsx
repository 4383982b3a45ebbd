import type { Credential } from '../../../shared/domain/accounts/schema.ts';
import { createGrantMethods } from '../../api/grants.ts';
import { useRoute } from '../routing/route.ts';
import { connection } from '../session/connection.ts';
import { useIsAdmin } from '../session/identity.ts';
import { Expiry } from '../ui/access-limits.tsx';
import { ConfirmButton } from '../ui/confirm-button.tsx';
import { DialogButton } from '../ui/dialog.tsx';
import { EmptyState, NoMatches } from '../ui/empty-state.tsx';
import { SearchBox } from '../ui/filters.tsx';
import type { LoadState } from '../ui/load.ts';
import { LoadBoundary } from '../ui/load-boundary.tsx';
import { Card } from '../ui/page.tsx';
import { RelativeTime } from '../ui/relative-time.tsx';
import { filterBySearch } from '../ui/search.ts';
import { CaptionedCell, Table, type TableColumns } from '../ui/table.tsx';
import { showToast } from '../ui/toast.tsx';
import { CreateCredentialDialog } from './create-credential-dialog.tsx';

const hub = createGrantMethods(connection);

export function Credentials({ state }: { state: LoadState<Credential[]> }) {
  const { q: search } = useRoute().query;
  const isAdmin = useIsAdmin();
  const hasCredentials = Boolean(state.value?.length);

  async function revokeCredential(id: string) {
    await hub.revokeCredential(id);
    showToast('Revoked the credential');
    state.reload();
  }

  const columns: TableColumns<Credential> = {
    Account: ({ user, issuer }) => (
      <CaptionedCell caption={`of ${issuer}`}>
        <b>{user}</b>
      </CaptionedCell>
    ),
    Credential: ({ id, description }) => (
      <CaptionedCell caption={description}>
        <code>{id}</code>
      </CaptionedCell>
    ),
    Cluster: ({ cluster }) => cluster ?? 'Any',
    Created: ({ createdAt, createdBy }) => (
      <CaptionedCell caption={`by ${createdBy}`}>
        <RelativeTime time={createdAt} />
      </CaptionedCell>
    ),
    Expires: ({ expiresAt }) => <Expiry expiresAt={expiresAt} />,
    Actions:
      isAdmin &&
      (({ id, user }) => (
        <ConfirmButton label="Revoke" targetName={`credential ${id}`} onConfirm={() => revokeCredential(id)}>
          Whatever uses it as {user} is refused within 5 seconds. It cannot be restored.
        </ConfirmButton>
      )),
  };

  return (
    <Card
      title="Credentials"
      description="Tokens for bots and pipelines. Each acts as its account, with that account's grants."
      actions={
        <>
          {hasCredentials && <SearchBox label="Search credentials" />}
          {isAdmin && (
            <DialogButton label="Create credential" variant="primary" icon="plus">
              {(closeDialog) => <CreateCredentialDialog onCreated={state.reload} onClose={closeDialog} />}
            </DialogButton>
          )}
        </>
      }
    >
      <LoadBoundary state={state}>
        {(credentials) => (
          <Table
            label="Credentials"
            rows={filterBySearch(credentials, search, Object.values)}
            getRowKey={({ id }) => id}
            emptyState={hasCredentials ? <NoMatches /> : <EmptyState icon="lock" title="No credentials" />}
            columns={columns}
          />
        )}
      </LoadBoundary>
    </Card>
  );
}
