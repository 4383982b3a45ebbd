import { useState } from 'preact/hooks';
import type { ClusterResponse } from '../../../shared/api/clusters.ts';
import type { ClusterDeletion } from '../../../shared/api/resources.ts';
import { getCapabilities } from '../../../shared/domain/clusters/modes.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import { createResourceMethods } from '../../api/resources.ts';
import { clusterListing } from '../fleet/cluster-listing.ts';
import { buildLink, navigateTo } from '../routing/route.ts';
import { connection } from '../session/connection.ts';
import { CopyableText } from '../ui/copyable-text.tsx';
import { Dialog, ResultDialog } from '../ui/dialog.tsx';
import { Field } from '../ui/field.tsx';
import { Form, type FormValues } from '../ui/form.tsx';
import { formatQuantity } from '../ui/format.ts';
import { Notice } from '../ui/notice.tsx';
import { toSentenceCase } from '../ui/sentence-case.ts';

const hub = createResourceMethods(connection);

export function DeleteDialog({ cluster, onClose }: { cluster: ClusterResponse; onClose(): void }) {
  const { name } = cluster.metadata;
  const { acceptsGrants } = getCapabilities(cluster.spec);
  const [deletion, setDeletion] = useState<ClusterDeletion>();

  async function deleteCluster({ confirmation }: FormValues) {
    if (confirmation !== name) throw new FleetgateError('Invalid', `that is not this cluster's id, ${name}`);
    setDeletion(await hub.delete<ClusterDeletion>('clusters', name));
    clusterListing.clearCache();
  }

  if (deletion) {
    return (
      <ResultDialog title={`Deleted ${name}`} wide onClose={() => navigateTo(buildLink('/clusters'))}>
        <DeletionReport deletion={deletion} />
      </ResultDialog>
    );
  }
  return (
    <Dialog title={`Delete ${name}?`} onClose={onClose}>
      <Form submitLabel="Delete cluster" destructive onSubmit={deleteCluster} onCancel={onClose}>
        <p>
          The hub forgets the cluster, with its tokens, its grants and the credentials that are limited to it.
          {acceptsGrants && ' It first takes its own roles and bindings out of the cluster.'} Workloads and the audit
          trail are not touched.
        </p>
        <Field label={`Type ${name} to confirm`}>
          <input name="confirmation" autocomplete="off" required />
        </Field>
      </Form>
    </Dialog>
  );
}

function DeletionReport({ deletion }: { deletion: ClusterDeletion }) {
  const { grants: grantCount, credentials: credentialCount, cleanup, remainingTrust, uninstall } = deletion;
  return (
    <>
      <p>
        {formatQuantity(grantCount, 'grant')} and {formatQuantity(credentialCount, 'credential')} went with it.
      </p>
      {cleanup && (
        <Notice tone={cleanup.outcome === 'done' ? 'success' : 'warning'}>
          <b>Clean-up {cleanup.outcome === 'busy' ? 'not confirmed' : cleanup.outcome}.</b>{' '}
          {toSentenceCase(cleanup.message)}
        </Notice>
      )}
      {remainingTrust.length > 0 && (
        <Notice tone="warning">
          <b>These still trust the cluster, until you change or delete them:</b>
          {remainingTrust.map(({ kind, name, reason }) => (
            <p key={kind + name + reason}>
              {kind} <code>{name}</code> {reason}
            </p>
          ))}
        </Notice>
      )}
      <div class="stack compact">
        <h3>To remove the bootstrap, run this against the cluster</h3>
        <CopyableText description="the uninstall command" text={uninstall} />
      </div>
    </>
  );
}
