import type { IncomingMessage, ServerResponse } from 'node:http';
import { type Duplex, Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setInterval } from 'node:timers/promises';
import { type WebSocket, WebSocketServer } from 'ws';
import type { ClusterClient } from './cluster-client.ts';
import { startServer } from './servers.ts';
import { echoSpdyStreams } from './spdy-echo.ts';
import { waitUntil } from './wait-until.ts';

const NODE_NAME = 'lab-node';
/** The first byte of a message of the remote command protocol. */
const CHANNELS = { stdin: 0, stdout: 1, status: 3, close: 255 };

type LogSource = () => Iterable<string | Buffer> | AsyncIterable<string | Buffer>;

/** `echo ARGS` prints its arguments, and `exit N` exits with code N. Any other command, and attach, act as `cat`. */
function runCommand(socket: WebSocket, command: string[]): void {
  const [name, ...args] = command;
  const sendMessage = (channel: number, data: string | Buffer) =>
    socket.send(Buffer.concat([Buffer.of(channel), Buffer.from(data)]));
  function sendExitStatus(code = '0'): void {
    const details = { causes: [{ reason: 'ExitCode', message: code }] };
    const status = code === '0' ? { status: 'Success' } : { status: 'Failure', reason: 'NonZeroExitCode', details };
    sendMessage(CHANNELS.status, JSON.stringify(status));
    socket.close(1000);
  }

  if (name === 'echo') sendMessage(CHANNELS.stdout, `${args.join(' ')}\n`);
  if (name === 'echo' || name === 'exit') {
    sendExitStatus(name === 'exit' ? args[0] : '0');
    return;
  }
  socket.on('message', (message: Buffer) => {
    const channel = message[0];
    const payload = message.subarray(1);
    if (channel === CHANNELS.stdin) sendMessage(CHANNELS.stdout, payload);
    if (channel === CHANNELS.close && payload[0] === CHANNELS.stdin) sendExitStatus();
  });
}

/** Starts a fake kubelet that serves real `kubectl logs`, `exec`, `attach` and `port-forward`, which echoes. */
export async function startKubelet(cluster: ClusterClient) {
  const logsByPod = new Map<string, LogSource>();
  const streams = new Set<Duplex | ServerResponse>();
  const trackStream = (stream: Duplex | ServerResponse) =>
    streams.add(stream.once('close', () => streams.delete(stream)));
  const parseUrl = (request: IncomingMessage) => new URL(request.url ?? '', 'https://kubelet');

  function serveLogs(request: IncomingMessage, response: ServerResponse): void {
    const { pathname, searchParams } = parseUrl(request);
    const [, route, namespace, pod] = pathname.split('/');
    const logs = route === 'containerLogs' && logsByPod.get(`${namespace}/${pod}`);
    if (!logs) return void response.writeHead(404).end();
    async function* generateLines(source: LogSource) {
      yield* source();
      if (searchParams.get('follow') === 'true') yield* setInterval(200, 'still running\n');
    }
    trackStream(response);
    pipeline(Readable.from(generateLines(logs)), response).catch(() => response.destroy());
  }

  const { server, port, stop } = await startServer(serveLogs, await cluster.authority.issueServer());
  const webSockets = new WebSocketServer({ noServer: true });
  server.on('upgrade', (request: IncomingMessage, socket: Duplex, head: Buffer) => {
    trackStream(socket.on('error', () => socket.destroy()).on('end', () => socket.end()));
    const { pathname, searchParams } = parseUrl(request);
    if (!pathname.startsWith('/portForward/')) {
      webSockets.handleUpgrade(request, socket, head, (webSocket) =>
        runCommand(webSocket, searchParams.getAll('command')),
      );
      return;
    }
    const headers = ['Connection: Upgrade', 'Upgrade: SPDY/3.1', 'X-Stream-Protocol-Version: portforward.k8s.io'];
    socket.write(`HTTP/1.1 101 Switching Protocols\r\n${headers.join('\r\n')}\r\n\r\n`);
    echoSpdyStreams(socket);
  });

  const addresses = [{ type: 'InternalIP', address: '127.0.0.1' }];
  const status = { addresses, daemonEndpoints: { kubeletEndpoint: { Port: port } } };
  await cluster.callApi('/api/v1/nodes', { body: { metadata: { name: NODE_NAME }, status } });

  return {
    /** Counts the log, exec, attach and port-forward streams that the API server holds open. */
    countOpenStreams: () => streams.size,

    /** Creates a running pod with one container, `main`. */
    async addPod(namespace: string, name: string, logs: LogSource = () => [`hello from ${name}\n`]): Promise<void> {
      logsByPod.set(`${namespace}/${name}`, logs);
      const spec = { nodeName: NODE_NAME, containers: [{ name: 'main', image: 'none', stdin: true }] };
      await cluster.applyObjects({
        apiVersion: 'v1',
        kind: 'ServiceAccount',
        metadata: { namespace, name: 'default' },
      });
      // Admission rejects the pod until its cache has the ServiceAccount.
      await waitUntil(() =>
        cluster.applyObjects({ apiVersion: 'v1', kind: 'Pod', metadata: { namespace, name }, spec }),
      );
      await cluster.callApi(`/api/v1/namespaces/${namespace}/pods/${name}/status`, {
        method: 'PATCH',
        headers: { 'content-type': 'application/merge-patch+json' },
        body: { status: { phase: 'Running' } },
      });
    },

    stop,
  };
}
