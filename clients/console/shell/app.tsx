import { useEffect, useState } from 'preact/hooks';
import type { Identity } from '../../../shared/api/hub.ts';
import { FleetgateError, hasCode } from '../../../shared/platform/errors/fleetgate-error.ts';
import { createReviewMethods } from '../../api/reviews.ts';
import { getCurrentRoute } from '../routing/route.ts';
import { connection, SESSION_ENDED_EVENT } from '../session/connection.ts';
import { IdentityContext } from '../session/identity.ts';
import { importOidcFlow } from '../session/session.ts';
import { deleteSession, readSession, saveSession } from '../session/session-storage.ts';
import { useLoad } from '../ui/load.ts';
import { LoadingIndicator } from '../ui/load-boundary.tsx';
import { Layout } from './layout.tsx';
import { resolvePath } from './sections.ts';
import { SignInPage } from './sign-in-page.tsx';

const hub = createReviewMethods(connection);

export function App() {
  const { value: identity, error, isLoading } = useLoad(loadIdentity, []);
  if (identity) return <AuthenticatedApp identity={identity} />;
  return isLoading ? <LoadingIndicator /> : <SignInPage error={error} />;
}

/** Resolves to undefined if the tab has no session. */
async function loadIdentity(): Promise<Identity | undefined> {
  const isSignInCallback = new URLSearchParams(location.search).has('state');
  if (isSignInCallback) {
    const { completeSignIn } = await importOidcFlow();
    saveSession(await completeSignIn());
  }
  if (!readSession()) return undefined;

  // The page's module loads in parallel with `whoami`. If that fails, `SectionPage` shows the error of its own import.
  const { section } = resolvePath(getCurrentRoute().path);
  section?.importPage().catch(reportError);
  return hub.whoami().catch((error) => {
    if (hasCode(error, 'Unauthorized')) deleteSession();
    throw error;
  });
}

function AuthenticatedApp({ identity }: { identity: Identity }) {
  const [hasSessionEnded, setHasSessionEnded] = useState(false);
  useEffect(() => {
    const endSession = () => {
      deleteSession();
      setHasSessionEnded(true);
    };
    addEventListener(SESSION_ENDED_EVENT, endSession);
    return () => removeEventListener(SESSION_ENDED_EVENT, endSession);
  }, []);

  if (hasSessionEnded) return <SignInPage error={new FleetgateError('Unauthorized', 'your session has ended')} />;
  return (
    <IdentityContext value={identity}>
      <Layout />
    </IdentityContext>
  );
}
