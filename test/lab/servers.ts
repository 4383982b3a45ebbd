import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import pRetry from 'p-retry';

/**
 * Finds a port for a program that cannot choose its own. The port is below the ephemeral range, so no outgoing
 * connection takes it before the program listens.
 */
export function findFreePort(): Promise<number> {
  const probeRandomPort = async () => {
    const port = randomInt(10_000, 32_000);
    const server = createServer().listen(port, '127.0.0.1');
    await once(server, 'listening');
    await once(server.close(), 'close');
    return port;
  };
  return pRetry(probeRandomPort, { retries: 20, minTimeout: 0 });
}

/** Starts an HTTP server on loopback, or an HTTPS server if `tls` is set. */
export async function startServer(listener: http.RequestListener, tls?: https.ServerOptions, requestedPort = 0) {
  const server = tls ? https.createServer(tls, listener) : http.createServer(listener);
  // `stop` destroys these sockets itself, because closeAllConnections() skips upgraded connections.
  const sockets = new Set<Socket>();
  server.on('connection', (socket: Socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  await once(server.listen(requestedPort, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  return {
    server,
    port,
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${port}`,
    async stop(): Promise<void> {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}
