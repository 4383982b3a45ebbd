import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { FleetgateError, getErrorMessage } from '../../../shared/platform/errors/fleetgate-error.ts';
import { isLoopbackUrl } from '../../../shared/platform/outbound/url-policy.ts';

/** The default has a fixed port, because Okta and Cognito also match the port of a redirect URL. */
const DEFAULT_REDIRECT_URL = 'http://localhost:18650/callback';
const REDIRECT_TIMEOUT_MS = 5 * 60_000;

interface RedirectListener {
  /** The redirect URL, with the port that the listener is bound to. */
  url: string;
  /** Resolves with the URL, including its query, to which the issuer redirected the browser. */
  waitForRedirect(): Promise<URL>;
  close(): void;
}

/**
 * Listens on loopback for the issuer's redirect, and rejects requests whose `state` is not `expectedState`.
 * Without `requestedUrl`, it falls back to a free port if it cannot bind the default one.
 */
export async function startRedirectListener(expectedState: string, requestedUrl?: string): Promise<RedirectListener> {
  const url = parseRedirectUrl(requestedUrl ?? DEFAULT_REDIRECT_URL);
  const server = createServer((request, response) => {
    const callbackUrl = new URL(url);
    callbackUrl.search = request.url?.replace(/^[^?]*/, '') ?? '';
    const hasExpectedState = callbackUrl.searchParams.get('state') === expectedState;
    response.writeHead(hasExpectedState ? 200 : 400, { 'content-type': 'text/plain', 'cache-control': 'no-store' });
    if (!hasExpectedState) {
      response.end('This is not the sign-in that Fleetgate is waiting for.\n');
      return;
    }
    const outcome = callbackUrl.searchParams.has('error') ? 'The sign-in failed.' : 'Fleetgate has your sign-in.';
    response.end(`${outcome} Close this tab and return to the terminal.\n`, () => server.emit('redirect', callbackUrl));
  });

  const host = url.hostname === '[::1]' ? '::1' : '127.0.0.1';
  const bindPort = (port: number) => once(server.listen(port, host), 'listening');
  await bindPort(Number(url.port || 80)).catch((error) => {
    if (!requestedUrl) return bindPort(0);
    throw new FleetgateError('Conflict', `cannot listen on ${requestedUrl}: ${getErrorMessage(error)}`);
  });
  url.port = String((server.address() as AddressInfo).port);

  return {
    url: url.href,
    async waitForRedirect() {
      try {
        const [callbackUrl] = await once(server, 'redirect', { signal: AbortSignal.timeout(REDIRECT_TIMEOUT_MS) });
        return callbackUrl;
      } catch {
        const advice = `check that the client allows the redirect to ${url}, or use --device`;
        throw new FleetgateError(
          'Unauthorized',
          `no redirect was received from the browser within 5 minutes; ${advice}`,
        );
      }
    },
    close() {
      server.close().closeAllConnections();
    },
  };
}

function parseRedirectUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === 'http:' && isLoopbackUrl(url) && !url.search) return url;
  throw new FleetgateError(
    'Invalid',
    `--redirect-url must be an address on this machine, like ${DEFAULT_REDIRECT_URL}`,
  );
}
