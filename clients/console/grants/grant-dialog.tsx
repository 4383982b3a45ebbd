import { useState } from 'preact/hooks';
import { findPodSecurityError, TIERS, type Tier } from '../../../shared/domain/grants/tiers.ts';
import { CLUSTER_WIDE } from '../../../shared/domain/rbac/scope.ts';
import { createClusterMethods } from '../../api/clusters.ts';
import { createGrantMethods } from '../../api/grants.ts';
import { IssuerField } from '../fields/issuer-field.tsx';
import { ManagedClusterField } from '../fields/managed-cluster-field.tsx';
import { connection } from '../session/connection.ts';
import { useIsAdmin } from '../session/identity.ts';
import { Dialog, DialogButton } from '../ui/dialog.tsx';
import { Field, Options } from '../ui/field.tsx';
import { Form, type FormValues } from '../ui/form.tsx';
import { useLoad } from '../ui/load.ts';
import { showToast } from '../ui/toast.tsx';

const hub = { ...createGrantMethods(connection), ...createClusterMethods(connection) };

const TIER_HINTS: Record<Tier, string> = {
  viewer: 'Reads everything but Secrets.',
  developer: 'Reads, and changes workloads, services and config maps.',
  debugger: 'Logs, exec, port-forward and debug containers.',
  'secrets-reader': 'Reads Secrets.',
  admin: 'Everything in the namespace, Secrets and RBAC included.',
  'cluster-admin': 'Everything in the cluster. It must expire.',
};

/** Each value is the name of a field of the grant's `subject`. */
const SUBJECT_KIND_OPTIONS = [
  { value: 'user', label: 'User' },
  { value: 'group', label: 'Group' },
];

const DURATION_OPTIONS = [
  { value: '1h', label: '1 hour' },
  { value: '8h', label: '8 hours' },
  { value: '1d', label: '1 day' },
  { value: '7d', label: '7 days' },
  { value: '30d', label: '30 days' },
  { value: '90d', label: '90 days' },
  { value: '', label: 'Until revoked' },
];

interface Props {
  /** If it is undefined, the dialog has a field for the cluster. */
  clusterName?: string;
  onGranted(): void;
}

/** Renders nothing unless the user is an admin. */
export function GrantButton(props: Props) {
  const isAdmin = useIsAdmin();
  if (!isAdmin) return null;
  return (
    <DialogButton label="Grant access" variant="primary" icon="plus">
      {(closeDialog) => <GrantDialog {...props} onClose={closeDialog} />}
    </DialogButton>
  );
}

function GrantDialog({ clusterName: fixedClusterName, onGranted, onClose }: Props & { onClose(): void }) {
  const [clusterName, setClusterName] = useState(fixedClusterName ?? '');
  const [tier, setTier] = useState<Tier>('viewer');

  async function createGrant(values: FormValues) {
    const {
      issuer = '',
      subjectKind = '',
      subjectName,
      namespace = CLUSTER_WIDE,
      duration,
      acceptPrivilegedPods,
    } = values;
    await hub.grant({
      subject: { issuer, [subjectKind]: subjectName },
      cluster: clusterName,
      tier,
      namespace,
      for: duration,
      acceptPrivilegedPods: acceptPrivilegedPods ? true : undefined,
    });
    showToast(`Granted ${tier} to ${subjectName}`);
    onGranted();
    onClose();
  }

  return (
    <Dialog title={fixedClusterName ? `Grant access to ${fixedClusterName}` : 'Grant access'} onClose={onClose}>
      <Form submitLabel="Grant" onSubmit={createGrant} onCancel={onClose}>
        <Field label="User or group" hint="Exactly as the issuer's tokens spell it.">
          <input name="subjectName" placeholder="alice@example.com" autocomplete="off" required />
        </Field>
        <div class="field-grid">
          <Field label="Kind">
            <select name="subjectKind">
              <Options options={SUBJECT_KIND_OPTIONS} />
            </select>
          </Field>
          <IssuerField />
        </div>
        {!fixedClusterName && <ManagedClusterField required onChange={setClusterName} />}
        <div class="field-grid">
          <Field label="Tier" hint={TIER_HINTS[tier]}>
            <select onChange={({ currentTarget }) => setTier(currentTarget.value as Tier)}>
              <Options options={TIERS} />
            </select>
          </Field>
          <Field label="Duration">
            <select name="duration">
              <Options options={DURATION_OPTIONS} defaultValue="8h" />
            </select>
          </Field>
        </div>
        {tier !== 'cluster-admin' && <NamespaceFields clusterName={clusterName} tier={tier} />}
      </Form>
    </Dialog>
  );
}

function NamespaceFields({ clusterName, tier }: { clusterName: string; tier: Tier }) {
  const [inputText, setInputText] = useState('');
  // A failure to load the namespaces is not shown, because they are only suggestions and the hub validates the field.
  const { value: namespaces = [] } = useLoad(
    async () => (clusterName ? hub.namespaces(clusterName) : []),
    [clusterName],
  );
  const selectedNamespace = namespaces.find(({ name }) => name === inputText.trim());
  const podSecurityError = selectedNamespace && findPodSecurityError({ tier }, selectedNamespace);
  return (
    <>
      <Field label="Namespace" hint={tier === 'viewer' && `${CLUSTER_WIDE} is the whole cluster.`}>
        <input
          name="namespace"
          list="namespaces"
          autocomplete="off"
          required
          onInput={({ currentTarget }) => setInputText(currentTarget.value)}
        />
      </Field>
      <datalist id="namespaces">
        <Options options={namespaces.map(({ name }) => name)} />
      </datalist>
      {podSecurityError && (
        <label class="control-label notice warning">
          <input type="checkbox" name="acceptPrivilegedPods" required />
          <span>
            <b>Accept privileged pods.</b> {selectedNamespace.name} enforces neither the baseline nor the restricted Pod
            Security level, so this tier could start a privileged container and take over a node.
          </span>
        </label>
      )}
    </>
  );
}
