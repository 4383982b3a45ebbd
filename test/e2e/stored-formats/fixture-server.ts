import type { RequestListener } from 'node:http';
import { Socket } from 'node:net';
import { mock } from 'node:test';
import { startServer } from '../../lab/servers.ts';

/** A credential decrypts only for the server URL that it was encrypted for, so every fixture uses this fixed URL. */
export const FIXTURE_SERVER_URL = 'http://127.0.0.1:1';

/** Listens on a free port, and redirects this process's connections to FIXTURE_SERVER_URL there. */
export async function startFixtureServer(listener: RequestListener) {
  const server = await startServer(listener);
  const { connect } = Socket.prototype;
  const connectMock = mock.method(Socket.prototype, 'connect', function (...args) {
    // Node's own callers pass the normalized arguments as one array.
    const options = Array.isArray(args[0]) ? args[0][0] : args[0];
    if (String(options?.port) === new URL(FIXTURE_SERVER_URL).port) options.port = server.port;
    return connect.apply(this, args);
  });
  return { stop: () => server.stop().finally(() => connectMock.mock.restore()) };
}
