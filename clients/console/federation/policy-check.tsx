import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import { createFederationMethods, type SecretAccessQuery, type SecretAccessResult } from '../../api/federation.ts';
import { useRoute } from '../routing/route.ts';
import { connection } from '../session/connection.ts';
import { useLoad } from '../ui/load.ts';
import { LoadBoundary } from '../ui/load-boundary.tsx';
import { Notice } from '../ui/notice.tsx';
import { Card } from '../ui/page.tsx';
import { QueryField, QueryForm } from '../ui/query-form.tsx';
import { toSentenceCase } from '../ui/sentence-case.ts';

const hub = createFederationMethods(connection);

export function PolicyCheck() {
  const { issuer, identity, store, key } = useRoute().query;
  const isQueryComplete = issuer && identity && store && key;
  const decisionState = useLoad(async () => {
    if (!isQueryComplete) return undefined;
    return hub.checkSecretAccess({ issuer, store, key, ...parseIdentity(identity) });
  }, [issuer, identity, store, key]);

  return (
    <Card
      title="Policy check"
      description={
        <>
          The broker's own decision, without reading the secret. For a CI token, give its claims:{' '}
          <code>{'{"sub": "…"}'}</code>
        </>
      }
    >
      <QueryForm submitLabel="Check" onResubmit={decisionState.reload}>
        <QueryField name="issuer" label="Issuer" placeholder="prod-eu" required />
        <QueryField name="identity" label="ServiceAccount or claims" placeholder="payments/api" required />
        <QueryField name="store" label="Store" placeholder="vault" required />
        <QueryField name="key" label="Key" placeholder="payments/db" required />
      </QueryForm>
      <div class="query-result" role="status">
        {isQueryComplete && (
          <LoadBoundary state={decisionState}>{(decision) => <DecisionNotice decision={decision} />}</LoadBoundary>
        )}
      </div>
    </Card>
  );
}

/** `text` is a JSON object of claims if it starts with `{`, and otherwise the name of a ServiceAccount. */
function parseIdentity(text: string): Pick<SecretAccessQuery, 'serviceAccount' | 'claims'> {
  if (!text.startsWith('{')) return { serviceAccount: text };
  try {
    return { claims: JSON.parse(text) };
  } catch (cause) {
    throw new FleetgateError('Invalid', 'the claims are not a JSON object, such as {"sub": "repo:acme/app"}', {
      cause,
    });
  }
}

function DecisionNotice({ decision }: { decision: SecretAccessResult }) {
  if (!decision.allowed) {
    return (
      <Notice tone="warning">
        <b>Denied.</b> {toSentenceCase(decision.message)}.
      </Notice>
    );
  }
  return (
    <Notice tone="success">
      <b>Allowed</b> by policy <b>{decision.policy}</b>, through the pattern <code>{decision.pattern}</code>.
      {decision.requireClientCertificate && ' This store also needs a client certificate.'}
    </Notice>
  );
}
