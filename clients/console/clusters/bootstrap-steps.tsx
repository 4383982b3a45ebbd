import type { ClusterTokens } from '../../../shared/domain/bootstrap/schema.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import { formatCommandLine } from '../../../shared/platform/shell/command-line.ts';
import { createClusterMethods } from '../../api/clusters.ts';
import { connection } from '../session/connection.ts';
import { CopyableText } from '../ui/copyable-text.tsx';
import { DownloadButton } from '../ui/download-button.tsx';
import { Field } from '../ui/field.tsx';
import { Form, type FormValues } from '../ui/form.tsx';
import { useLoad } from '../ui/load.ts';
import { LoadBoundary } from '../ui/load-boundary.tsx';
import { showToast } from '../ui/toast.tsx';

const hub = createClusterMethods(connection);

/** The steps that create the hub's ServiceAccounts in a cluster and store their tokens in the hub. */
export function BootstrapSteps({ clusterName, onSaved }: { clusterName: string; onSaved(): void }) {
  const bootstrapState = useLoad(() => hub.bootstrapSteps(clusterName), [clusterName]);
  const fileName = `fleetgate-bootstrap-${clusterName}.yaml`;

  async function saveTokens({ tokens = '' }: FormValues) {
    await hub.saveTokens(clusterName, parseTokens(tokens));
    showToast(`Saved the tokens of ${clusterName}`);
    onSaved();
  }

  return (
    <LoadBoundary state={bootstrapState}>
      {({ manifest, tokensCommand = '' }) => (
        <ol class="steps">
          <li>
            <h3>Apply the bootstrap manifest</h3>
            <div class="actions">
              <DownloadButton label="Download bootstrap.yaml" fileName={fileName} getContents={() => manifest} />
            </div>
            <CopyableText
              description="the apply command"
              text={formatCommandLine(['kubectl', 'apply', '-f', fileName])}
            />
          </li>
          <li>
            <h3>Print its tokens</h3>
            <CopyableText description="the one-liner" text={tokensCommand} />
          </li>
          <li>
            <h3>Paste what that printed</h3>
            <Form submitLabel="Save tokens" onSubmit={saveTokens}>
              <Field
                label="Tokens JSON"
                hint="The hub checks them against the cluster, encrypts them, and never shows them again."
              >
                <textarea
                  name="tokens"
                  rows={3}
                  autocomplete="off"
                  placeholder='{"server":"https://…","ca":"…",…}'
                  required
                />
              </Field>
            </Form>
          </li>
        </ol>
      )}
    </LoadBoundary>
  );
}

function parseTokens(text: string): ClusterTokens {
  try {
    // Some terminals copy a long line with a line break at each position where it wrapped.
    return JSON.parse(text.replace(/[\r\n]/g, ''));
  } catch {
    // The SyntaxError is discarded, because its message quotes `text`, which contains tokens.
    throw new FleetgateError('Invalid', 'that is not JSON; paste all that the one-liner printed, from { to }');
  }
}
