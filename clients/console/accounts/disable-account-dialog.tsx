import { useState } from 'preact/hooks';
import type { Disabling } from '../../../shared/domain/accounts/schema.ts';
import { createGrantMethods } from '../../api/grants.ts';
import { IssuerField } from '../fields/issuer-field.tsx';
import { connection } from '../session/connection.ts';
import { Dialog, ResultDialog } from '../ui/dialog.tsx';
import { Field } from '../ui/field.tsx';
import { Form, type FormValues } from '../ui/form.tsx';
import { formatQuantity } from '../ui/format.ts';
import { Notice } from '../ui/notice.tsx';
import { toSentenceCase } from '../ui/sentence-case.ts';

const hub = createGrantMethods(connection);

export function DisableAccountDialog({ onDisabled, onClose }: { onDisabled(): void; onClose(): void }) {
  const [result, setResult] = useState<Disabling>();

  async function disableAccount({ issuer = '', user = '', reason }: FormValues) {
    setResult(await hub.disableAccount({ issuer, user, reason }));
    onDisabled();
  }

  if (result) return <DisableResultDialog result={result} onClose={onClose} />;
  return (
    <Dialog title="Disable account" onClose={onClose}>
      <Form submitLabel="Disable" destructive onSubmit={disableAccount} onCancel={onClose}>
        <p>
          Within 5 seconds their grants stop working and their credentials are revoked. A cluster's own RBAC is not
          changed.
        </p>
        <div class="field-grid">
          <Field label="User">
            <input name="user" placeholder="alice@example.com" autocomplete="off" required />
          </Field>
          <IssuerField />
        </div>
        <Field label="Reason">
          <input name="reason" autocomplete="off" />
        </Field>
      </Form>
    </Dialog>
  );
}

function DisableResultDialog({ result, onClose }: { result: Disabling; onClose(): void }) {
  const { account, suspendedGrants, revokedCredentials, createdCredentials, warnings } = result;
  return (
    <ResultDialog title={`Disabled ${account.user}`} onClose={onClose}>
      <Notice tone="success">
        Suspended {formatQuantity(suspendedGrants.length, 'grant')} and revoked{' '}
        {formatQuantity(revokedCredentials.length, 'credential')}.
      </Notice>
      {createdCredentials.length > 0 && (
        <Notice tone="warning">
          Credentials that they made for others still work:{' '}
          {createdCredentials.map(({ id, user }) => `${id} (${user})`).join(', ')}.
        </Notice>
      )}
      {warnings.map((warning) => (
        <Notice key={warning} tone="warning">
          {toSentenceCase(warning)}
        </Notice>
      ))}
    </ResultDialog>
  );
}
