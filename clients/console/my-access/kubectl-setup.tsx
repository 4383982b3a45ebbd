import type { ClusterEntry, ClusterRoute } from '../../../shared/domain/reviews/response-schema.ts';
import { formatCommandLine } from '../../../shared/platform/shell/command-line.ts';
import { CopyableText } from '../ui/copyable-text.tsx';
import { Dialog, DialogButton } from '../ui/dialog.tsx';
import { Notice } from '../ui/notice.tsx';
import { Card } from '../ui/page.tsx';

export function KubectlSetup() {
  return (
    <Card
      title="Set up kubectl"
      description="Each cluster gets a context named fleetgate-<cluster>. Your other entries stay as they are."
    >
      <ol class="steps card-body">
        <SetupSteps />
      </ol>
    </Card>
  );
}

export function ConnectButton({ entry }: { entry: ClusterEntry }) {
  const { clusterName, via, login, proxyRoute } = entry;
  return (
    <DialogButton label="Connect" targetName={`to ${clusterName}`} variant="link">
      {(closeDialog) => (
        <Dialog title={`Connect to ${clusterName}`} wide onClose={closeDialog}>
          <ol class="steps">
            <SetupSteps />
            <li>
              <h3>Use the cluster</h3>
              <ExampleCommand contextName={`fleetgate-${clusterName}`} route={entry} />
              {via === 'direct' && !login && (
                <Notice>
                  This cluster names no way to sign in, so add your own credential to its kubeconfig user.
                </Notice>
              )}
              {proxyRoute && <ExampleCommand contextName={`fleetgate-${clusterName}.proxy`} route={proxyRoute} />}
            </li>
          </ol>
        </Dialog>
      )}
    </DialogButton>
  );
}

function SetupSteps() {
  return (
    <>
      <li>
        <h3>Sign in from your terminal</h3>
        <CopyableText
          description="the login command"
          text={formatCommandLine(['fleetgate', 'login', location.origin])}
        />
      </li>
      <li>
        <h3>Add your clusters to your kubeconfig</h3>
        <CopyableText description="the sync command" text="fleetgate kubeconfig sync" />
      </li>
    </>
  );
}

/** A kubectl command that lists the pods of the first namespace of `route`, or of all namespaces if it names none. */
function ExampleCommand({ contextName, route }: { contextName: string; route: ClusterRoute }) {
  const firstNamespace = route.namespaces[0];
  const namespaceFlags = firstNamespace ? ['-n', firstNamespace] : ['-A'];
  return (
    <>
      <CopyableText
        description={`the command for ${contextName}`}
        text={formatCommandLine(['kubectl', '--context', contextName, 'get', 'pods', ...namespaceFlags])}
      />
      {route.endpoint && <small>It calls {route.endpoint}</small>}
    </>
  );
}
