/** Loopback servers that simulate the HTTP API, the function URL and the load balancer for real clients. */
import { once } from 'node:events';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createServer } from 'node:tls';
import { createCa } from '../../../lab/certificates.ts';
import { startServer } from '../../../lab/servers.ts';
import { buildFunctionUrlEvent, buildGatewayEvent } from './events.ts';

async function readRequest(request) {
  const { method, url, headers } = request;
  return { method, url, headers, body: await buffer(request) };
}

/** `selectLambda(path)` routes a request. With `tls.ca`, the gateway requires a client certificate. */
export function startGateway({ domainName, selectLambda, tls }) {
  return startServer(
    async (request, response) => {
      const certificate = request.socket.getPeerX509Certificate?.()?.toString();
      const event = buildGatewayEvent(await readRequest(request), domainName, certificate);
      try {
        const { statusCode, headers, body, isBase64Encoded } = await selectLambda(event.rawPath).invoke(event);
        response.writeHead(statusCode, headers).end(Buffer.from(body, isBase64Encoded ? 'base64' : 'utf8'));
      } catch (error) {
        response.writeHead(500).end(`The function failed: ${error.message}`);
      }
    },
    tls && { ...tls, requestCert: true },
  );
}

export function startFunctionUrl({ domainName, lambda, tls }) {
  return startServer(async (request, response) => {
    const writeChunk = ({ head, chunk }) => {
      if (head) response.writeHead(head.statusCode, head.headers).flushHeaders();
      response.write(chunk);
    };
    const event = buildFunctionUrlEvent(await readRequest(request), domainName);
    try {
      await lambda.invoke(event, writeChunk);
      response.end();
    } catch {
      response.destroy();
    }
  }, tls);
}

/** Simulates a network load balancer's listener, which terminates TLS and forwards the bytes to `targetPort`. */
export async function startLoadBalancer(targetPort) {
  const authority = await createCa();
  const server = createServer(await authority.issueServer(), (client) => {
    pipeline(client, connect(targetPort, '127.0.0.1'), client).catch(() => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `https://127.0.0.1:${server.address().port}`, ca: authority.cert, stop: () => server.close() };
}
