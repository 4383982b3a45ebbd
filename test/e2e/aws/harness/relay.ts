import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** Starts a TCP relay to the loopback API server at `upstreamUrl`, which a test can pause. */
export async function startRelay(upstreamUrl) {
  const sockets = new Set();
  let resumed = Promise.resolve();
  const server = createServer((client) => {
    const upstream = connect(Number(new URL(upstreamUrl).port), '127.0.0.1');
    for (const socket of [client, upstream]) sockets.add(socket.on('error', () => {}));
    client.on('data', (bytes) => resumed.then(() => upstream.write(bytes)));
    upstream.pipe(client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `https://127.0.0.1:${server.address().port}`,

    /** Delays all requests until the returned function is called. */
    pauseRequests() {
      let resumeRequests;
      resumed = new Promise((resolve) => {
        resumeRequests = resolve;
      });
      return resumeRequests;
    },

    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
