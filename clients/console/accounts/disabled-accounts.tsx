import type { Account } from '../../../shared/domain/accounts/schema.ts';
import { createGrantMethods } from '../../api/grants.ts';
import { connection } from '../session/connection.ts';
import { useIsAdmin } from '../session/identity.ts';
import { ConfirmButton } from '../ui/confirm-button.tsx';
import { DialogButton } from '../ui/dialog.tsx';
import { EmptyState } from '../ui/empty-state.tsx';
import { useLoad } from '../ui/load.ts';
import { LoadBoundary } from '../ui/load-boundary.tsx';
import { Card } from '../ui/page.tsx';
import { RelativeTime } from '../ui/relative-time.tsx';
import { CaptionedCell, Table } from '../ui/table.tsx';
import { showToast } from '../ui/toast.tsx';
import { DisableAccountDialog } from './disable-account-dialog.tsx';

const hub = createGrantMethods(connection);

export function DisabledAccounts({ onDisabled }: { onDisabled(): void }) {
  const accountsState = useLoad(hub.disabledAccounts, []);
  const isAdmin = useIsAdmin();

  async function enableAccount(account: Account) {
    await hub.enableAccount(account);
    showToast(`Enabled ${account.user}`);
    accountsState.reload();
  }

  function handleDisabled() {
    accountsState.reload();
    onDisabled();
  }

  return (
    <Card
      title="Disabled accounts"
      description="The hub refuses these people, whatever token they bring."
      actions={
        isAdmin && (
          <DialogButton label="Disable account">
            {(closeDialog) => <DisableAccountDialog onDisabled={handleDisabled} onClose={closeDialog} />}
          </DialogButton>
        )
      }
    >
      <LoadBoundary state={accountsState}>
        {(accounts) => (
          <Table
            label="Disabled accounts"
            rows={accounts}
            getRowKey={({ issuer, user }) => `${issuer}:${user}`}
            emptyState={<EmptyState icon="person" title="No account is disabled" />}
            columns={{
              Account: ({ user, issuer }) => (
                <CaptionedCell caption={`of ${issuer}`}>
                  <b>{user}</b>
                </CaptionedCell>
              ),
              Reason: ({ reason }) => reason,
              Disabled: ({ disabledAt, disabledBy }) => (
                <CaptionedCell caption={`by ${disabledBy}`}>
                  <RelativeTime time={disabledAt} />
                </CaptionedCell>
              ),
              Actions:
                isAdmin &&
                ((account) => (
                  <ConfirmButton label="Enable" targetName={account.user} onConfirm={() => enableAccount(account)}>
                    Their grants count again. Credentials that were revoked stay revoked.
                  </ConfirmButton>
                )),
            }}
          />
        )}
      </LoadBoundary>
    </Card>
  );
}
