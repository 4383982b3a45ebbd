import { useState } from 'preact/hooks';
import type { NewCredential } from '../../../shared/domain/accounts/schema.ts';
import { HUB_ISSUER } from '../../../shared/domain/identity/caller.ts';
import { createGrantMethods } from '../../api/grants.ts';
import { IssuerField } from '../fields/issuer-field.tsx';
import { ManagedClusterField } from '../fields/managed-cluster-field.tsx';
import { connection } from '../session/connection.ts';
import { CopyableText } from '../ui/copyable-text.tsx';
import { Dialog, ResultDialog } from '../ui/dialog.tsx';
import { Field, Options } from '../ui/field.tsx';
import { Form, type FormValues } from '../ui/form.tsx';
import { Notice } from '../ui/notice.tsx';

const hub = createGrantMethods(connection);

const LIFETIME_OPTIONS = [
  { value: '1d', label: '1 day' },
  { value: '7d', label: '7 days' },
  { value: '30d', label: '30 days' },
  { value: '90d', label: '90 days' },
];

export function CreateCredentialDialog({ onCreated, onClose }: { onCreated(): void; onClose(): void }) {
  const [credential, setCredential] = useState<NewCredential>();

  async function createCredential({ user = '', issuer, description, cluster, lifetime }: FormValues) {
    setCredential(await hub.createCredential({ user, issuer, description, cluster, for: lifetime }));
    onCreated();
  }

  if (credential) {
    return (
      <ResultDialog title={`Credential for ${credential.user}`} onClose={onClose}>
        <Notice tone="warning">Copy the token now. The hub keeps only its hash, and cannot show it again.</Notice>
        <CopyableText description="the token" text={credential.token} />
      </ResultDialog>
    );
  }
  return (
    <Dialog title="Create credential" onClose={onClose}>
      <Form submitLabel="Create" onSubmit={createCredential} onCancel={onClose}>
        <div class="field-grid">
          <Field label="User">
            <input name="user" placeholder="deploy-bot" autocomplete="off" required />
          </Field>
          <IssuerField defaultValue={HUB_ISSUER} />
        </div>
        <Field label="Description">
          <input name="description" placeholder="What it is for" autocomplete="off" />
        </Field>
        <div class="field-grid">
          <ManagedClusterField />
          <Field label="Lifetime">
            <select name="lifetime">
              <Options options={LIFETIME_OPTIONS} defaultValue="30d" />
            </select>
          </Field>
        </div>
      </Form>
    </Dialog>
  );
}
