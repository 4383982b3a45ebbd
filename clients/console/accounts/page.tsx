import { createGrantMethods } from '../../api/grants.ts';
import { connection } from '../session/connection.ts';
import { useLoad } from '../ui/load.ts';
import { Page } from '../ui/page.tsx';
import { Credentials } from './credentials.tsx';
import { DisabledAccounts } from './disabled-accounts.tsx';

const hub = createGrantMethods(connection);

export default function AccountsPage() {
  // The page owns this state because disabling an account revokes its credentials.
  const credentialsState = useLoad(hub.credentials, []);
  return (
    <Page title="Accounts" description="Credentials that the hub has issued, and people who are shut out.">
      <Credentials state={credentialsState} />
      <DisabledAccounts onDisabled={credentialsState.reload} />
    </Page>
  );
}
