import { useState } from 'preact/hooks';
import type { ClusterResponse } from '../../../shared/api/clusters.ts';
import { createResourceMethods } from '../../api/resources.ts';
import { connection } from '../session/connection.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Field } from '../ui/field.tsx';
import { Form, type FormValues } from '../ui/form.tsx';
import { showToast } from '../ui/toast.tsx';
import { LabelsField, parseLabels } from './labels-field.tsx';

const hub = createResourceMethods(connection);

interface Props {
  cluster: ClusterResponse;
  onChange(): void;
  onClose(): void;
}

export function EditDialog({ cluster, onChange, onClose }: Props) {
  // The dialog saves with the `resourceVersion` that it opened with, so that it cannot overwrite a concurrent change.
  const [initialCluster] = useState(cluster);
  const { apiVersion, kind, metadata, spec } = initialCluster;

  async function saveCluster({ displayName, labels, scanInterval }: FormValues) {
    const manifest = {
      apiVersion,
      kind,
      metadata: { ...metadata, labels: parseLabels(labels) },
      spec: { ...spec, displayName, scanInterval },
    };
    await hub.put('clusters', manifest).finally(onChange);
    showToast(`Saved ${metadata.name}`);
    onClose();
  }

  return (
    <Dialog title={`Edit ${metadata.name}`} onClose={onClose}>
      <Form submitLabel="Save" onSubmit={saveCluster} onCancel={onClose}>
        <Field label="Display name">
          <input name="displayName" defaultValue={spec.displayName} />
        </Field>
        <LabelsField labels={metadata.labels} />
        <Field label="Scan interval" hint="1m or more. The cluster is stale after three intervals without a good pass.">
          <input name="scanInterval" defaultValue={spec.scanInterval} required />
        </Field>
      </Form>
    </Dialog>
  );
}
