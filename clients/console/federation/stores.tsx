import { useState } from 'preact/hooks';
import { getQualifiedName } from '../../../shared/domain/resources/kind.ts';
import type { Provider, ProviderConfigs, ProviderName } from '../../../shared/domain/secret-stores/providers/schema.ts';
import { createFederationMethods, type StoreCheck } from '../../api/federation.ts';
import { connection } from '../session/connection.ts';
import { useIsAdmin } from '../session/identity.ts';
import { useAction } from '../ui/action.ts';
import { EmptyState } from '../ui/empty-state.tsx';
import { useLoad } from '../ui/load.ts';
import { LoadBoundary } from '../ui/load-boundary.tsx';
import { ErrorNotice } from '../ui/notice.tsx';
import { Card } from '../ui/page.tsx';
import { RelativeTime } from '../ui/relative-time.tsx';
import { CaptionedCell, Table } from '../ui/table.tsx';
import { ValidationStatus } from './validation-status.tsx';

const hub = createFederationMethods(connection);

export function StoresTab() {
  return (
    <>
      <ExposedStores />
      <SecretStores />
      <StoreCredentials />
    </>
  );
}

function ExposedStores() {
  const isAdmin = useIsAdmin();
  const serversState = useLoad(hub.federationServers, []);
  const [storeChecks, setStoreChecks] = useState<StoreCheck[]>();
  const testAction = useAction(async () => setStoreChecks(await hub.checkStores()));
  const exposedStores = (serversState.value ?? []).flatMap(({ metadata, spec }) =>
    (spec.exposedStores ?? []).map((store) => ({ ...store, serverName: metadata.name })),
  );
  const canTestConnections = isAdmin && exposedStores.length > 0;

  function renderConnectionStatus(storeName: string) {
    const storeCheck = storeChecks?.find(({ store }) => store === storeName);
    if (!storeCheck) return undefined;
    return <ValidationStatus errors={storeCheck.problem ? [storeCheck.problem] : []} successLabel="Connected" />;
  }

  return (
    <Card
      title="Exposed stores"
      description="The names that policies and workloads use."
      actions={
        canTestConnections && (
          <button type="button" aria-busy={testAction.isRunning} onClick={testAction.runAction}>
            Test connections
          </button>
        )
      }
    >
      <ErrorNotice error={testAction.error} />
      <LoadBoundary state={serversState}>
        {(servers) => (
          <>
            {servers.flatMap(({ metadata, status }) =>
              status.problems.map((message) => (
                <ErrorNotice key={message} error={`FederationServer ${metadata.name}: ${message}`} />
              )),
            )}
            <Table
              label="Exposed stores"
              rows={exposedStores}
              emptyState={
                <EmptyState icon="lock" title="No store is exposed">
                  Apply a FederationServer with <code>exposedStores</code>.
                </EmptyState>
              }
              columns={{
                Store: ({ name }) => <b>{name}</b>,
                'Backed by': ({ secretStoreRef }) => (
                  <CaptionedCell caption={secretStoreRef.kind}>{getQualifiedName(secretStoreRef)}</CaptionedCell>
                ),
                'Client certificate': ({ requireClientCertificate }) =>
                  requireClientCertificate ? 'Required' : 'Not required',
                'Declared in': ({ serverName }) => serverName,
                Connection: storeChecks !== undefined && (({ name }) => renderConnectionStatus(name)),
              }}
            />
          </>
        )}
      </LoadBoundary>
    </Card>
  );
}

function SecretStores() {
  const storesState = useLoad(hub.secretStores, []);
  return (
    <Card title="Secret stores" description="Where the secrets are kept.">
      <LoadBoundary state={storesState}>
        {(stores) => (
          <Table
            label="Secret stores"
            rows={stores}
            emptyState={<EmptyState icon="servers" title="No SecretStore or ClusterSecretStore has been applied" />}
            columns={{
              Name: ({ kind, metadata }) => (
                <CaptionedCell caption={kind}>
                  <b>{getQualifiedName(metadata)}</b>
                </CaptionedCell>
              ),
              Provider: ({ spec }) => (
                <CaptionedCell caption={describeLocation(spec.provider)}>{Object.keys(spec.provider)}</CaptionedCell>
              ),
              Status: ({ status }) => <ValidationStatus errors={status.problems} />,
            }}
          />
        )}
      </LoadBoundary>
    </Card>
  );
}

/** The caption of each provider. The type makes a provider without one a compile error. */
const LOCATION_FORMATTERS: { [Name in ProviderName]: (config: ProviderConfigs[Name]) => string | undefined } = {
  aws: ({ service, region }) => `${service} in ${region}`,
  vault: ({ server }) => server,
  kubernetes: ({ server }) => server.url,
  gcpsm: ({ projectID }) => projectID,
  azurekv: ({ vaultUrl }) => vaultUrl,
  directory: () => undefined,
};

function describeLocation<Name extends ProviderName>(provider: Provider): string | undefined {
  const [name, config] = Object.entries(provider)[0] as [Name, ProviderConfigs[Name]];
  return LOCATION_FORMATTERS[name]?.(config);
}

function StoreCredentials() {
  const credentialsState = useLoad(hub.storeCredentials, []);
  return (
    <Card
      title="Store credentials"
      description={
        <>
          Set with <code>fleetgate store credential set</code>. They are encrypted, and cannot be read back.
        </>
      }
    >
      <LoadBoundary state={credentialsState}>
        {(credentials) => (
          <Table
            label="Store credentials"
            rows={credentials}
            emptyState={<EmptyState icon="lock" title="None is set" />}
            columns={{
              Name: ({ name }) => <b>{name}</b>,
              Key: ({ key }) => key,
              'Sent only to': ({ servers }) => servers.join(', '),
              Set: ({ updatedAt }) => <RelativeTime time={updatedAt} />,
            }}
          />
        )}
      </LoadBoundary>
    </Card>
  );
}
