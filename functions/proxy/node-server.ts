import { randomUUID, type X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type { ProxyDependencies } from '../../shared/domain/proxy/dependencies.ts';
import type { ProxyRequest } from '../../shared/domain/proxy/downstream.ts';
import { createProxy } from '../../shared/domain/proxy/proxy.ts';
import { createResponseDownstream, createSocketDownstream } from './node-downstream.ts';

interface ProxyServer {
  /** The caller must call `listen`. */
  server: http.Server;
  /** Stops accepting connections, waits up to `graceMs` for open streams to end, and then destroys them. */
  drain(graceMs: number): Promise<void>;
}

const SERVER_OPTIONS: http.ServerOptions = {
  // A token with hundreds of groups exceeds Node's default.
  maxHeaderSize: 64 * 1024,
  // client-go keeps an idle connection for 90 s, and the client should be the one to close it.
  keepAliveTimeout: 95_000,
  keepAlive: true,
  keepAliveInitialDelay: 30_000,
};
/** The time that the caller has to close an upgraded connection, after the proxy has closed its own side. */
const LINGER_TIMEOUT_MS = 10_000;
const IDLE_SWEEP_INTERVAL_MS = 100;

/**
 * Creates the proxy for a long-lived process, which also supports exec, attach and port-forward. Without `tls` it serves
 * plain HTTP, for a load balancer that terminates TLS. With `tls.ca` it accepts client certificates.
 */
export function createProxyServer(
  dependencies: ProxyDependencies,
  tls?: { cert: string | Buffer; key: string | Buffer; ca?: string | Buffer },
): ProxyServer {
  const handleRequest = createProxy(dependencies, { supportsUpgrades: true });
  const requestCert = tls?.ca !== undefined;
  const server = tls
    ? https.createServer({ ...SERVER_OPTIONS, ...tls, requestCert, rejectUnauthorized: false })
    : http.createServer(SERVER_OPTIONS);
  const openSockets = new Set<Socket>();

  function toProxyRequest({ method = 'GET', url = '', headers, socket }: IncomingMessage): ProxyRequest {
    const certificate = requestCert ? getVerifiedCertificate(socket as TLSSocket) : undefined;
    return { id: randomUUID(), method, url, headers, certificate };
  }

  async function serveRequest(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!server.listening) response.shouldKeepAlive = false;
    if (incoming.url === '/healthz') {
      response.end('ok');
      return;
    }

    const request = toProxyRequest(incoming);
    const { headers } = request;
    // Node emits `request` only if `Connection: Upgrade` is absent, and then the Upgrade header has no effect.
    if (headers.upgrade) headers.upgrade = undefined;
    if (headers['transfer-encoding'] || Number(headers['content-length']) > 0) request.body = incoming;

    const outcome = await handleRequest(request, createResponseDownstream(response));
    if (outcome === 'complete') response.end();
    else response.destroy();
    // The rest of the upload is discarded. A client that is blocked on sending would never read an early error response.
    if (request.body) incoming.unpipe().resume();
  }

  async function serveUpgrade(incoming: IncomingMessage, socket: Socket, head: Buffer): Promise<void> {
    // A caller that has closed its sending side must still receive the rest of the output.
    socket.allowHalfOpen = true;
    socket.on('error', () => socket.destroy());
    socket.unshift(head);

    const outcome = await handleRequest(toProxyRequest(incoming), createSocketDownstream(socket));
    if (outcome !== 'complete') {
      socket.destroy();
      return;
    }
    // Input is discarded, because closing a socket with unread bytes resets it, which can lose the end of the output.
    socket.unpipe().resume();
    socket.end();
    socket.setTimeout(LINGER_TIMEOUT_MS, () => socket.destroy());
  }

  server.on('request', serveRequest);
  server.on('upgrade', serveUpgrade);
  server.on('connection', (socket: Socket) => {
    openSockets.add(socket);
    socket.once('close', () => openSockets.delete(socket));
  });

  return {
    server,
    async drain(graceMs) {
      const closed = once(server.close(), 'close');
      const idleSweepTimer = setInterval(() => server.closeIdleConnections(), IDLE_SWEEP_INTERVAL_MS);
      const graceTimer = setTimeout(() => {
        for (const socket of openSockets) socket.destroy();
      }, graceMs);
      await closed;
      clearInterval(idleSweepTimer);
      clearTimeout(graceTimer);
    },
  };
}

function getVerifiedCertificate(socket: TLSSocket): X509Certificate | undefined {
  return socket.authorized ? socket.getPeerX509Certificate() : undefined;
}
