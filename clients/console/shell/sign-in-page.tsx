import type { LoginIssuer } from '../../../shared/domain/identity/login-issuer.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import { createLoginMethods } from '../../api/login.ts';
import { connection } from '../session/connection.ts';
import { importOidcFlow } from '../session/session.ts';
import { saveSession } from '../session/session-storage.ts';
import { useAction } from '../ui/action.ts';
import { Field } from '../ui/field.tsx';
import { Form, type FormValues } from '../ui/form.tsx';
import { useLoad } from '../ui/load.ts';
import { LoadBoundary } from '../ui/load-boundary.tsx';
import { ErrorNotice, Notice } from '../ui/notice.tsx';
import { useDocumentTitle } from '../ui/page.tsx';
import { Brand } from './brand.tsx';

const hub = createLoginMethods(connection);

/** A token is printable ASCII without spaces. */
const TOKEN_PATTERN = /^[!-~]+$/;

/** `error` is the reason that the previous sign-in failed or ended. */
export function SignInPage({ error }: { error?: unknown }) {
  const issuersState = useLoad(hub.loginIssuers, []);
  useDocumentTitle('Sign in');
  return (
    <main class="sign-in">
      <div class="card stack">
        <Brand />
        <header>
          <h1>Sign in</h1>
          <p class="muted">See which clusters you can reach, and manage who else can.</p>
        </header>
        <ErrorNotice error={error} />
        <LoadBoundary state={issuersState}>{(issuers) => <SignInMethods issuers={issuers} />}</LoadBoundary>
      </div>
    </main>
  );
}

function SignInMethods({ issuers }: { issuers: LoginIssuer[] }) {
  return (
    <>
      {issuers.map((issuer) => (
        <IssuerButtons key={issuer.name} issuer={issuer} />
      ))}
      {issuers.length === 0 && (
        <Notice>
          This hub has no Issuer with a <code>clientID</code> yet, so only a token signs in.
        </Notice>
      )}
      <details open={issuers.length === 0}>
        <summary>Use a token</summary>
        <Form submitLabel="Continue" onSubmit={signInWithToken}>
          <Field label="Token" hint="The adminToken in hub.json, or the token of a trusted issuer.">
            <input name="token" type="password" autocomplete="off" required />
          </Field>
        </Form>
      </details>
    </>
  );
}

function IssuerButtons({ issuer }: { issuer: LoginIssuer }) {
  const { runAction, isRunning, error } = useAction(async (options: { forceLogin: boolean }) => {
    const { beginSignIn } = await importOidcFlow();
    await beginSignIn(issuer, options);
  });
  return (
    <div class="stack compact">
      <button
        type="button"
        class="primary large"
        aria-busy={isRunning}
        onClick={() => runAction({ forceLogin: false })}
      >
        Sign in with {issuer.name}
      </button>
      <button type="button" class="link" onClick={() => runAction({ forceLogin: true })}>
        Use another {issuer.name} account
      </button>
      <ErrorNotice error={error} />
    </div>
  );
}

function signInWithToken({ token = '' }: FormValues): void {
  if (!TOKEN_PATTERN.test(token)) throw new FleetgateError('Invalid', 'a token is one word, with no spaces in it');
  saveSession({ token });
  location.reload();
}
