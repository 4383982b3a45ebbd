/**
 * Requests whose response is read into memory. They use node:http and not undici, because they are on the start-up path
 * of every function and command: a cold review fetches its issuer's keys. Loading undici and compiling its parser costs
 * about as much CPU time as starting Node.
 */
import type http from 'node:http';
import type https from 'node:https';
import type { Readable } from 'node:stream';

const DEFAULT_TIMEOUT_MS = 10_000;
const DEFAULT_MAX_BYTES = 16 * 2 ** 20;

export interface BufferedRequestOptions {
  method?: string;
  headers?: http.OutgoingHttpHeaders;
  body?: string | Uint8Array;
  /** The timeout of the whole request, including the response body. Default: 10 s. */
  timeoutMs?: number;
  /** The maximum size of the response body after decompression. Default: 16 MiB. */
  maxBytes?: number;
  signal?: AbortSignal;
}

export interface OutboundResponse {
  status: number;
  headers: http.IncomingHttpHeaders;
  body: Buffer;
}

/** An agent, or the TLS options for Node's global agent. */
export type AgentOrTlsOptions = http.Agent | Pick<https.RequestOptions, 'ca' | 'cert' | 'key' | 'rejectUnauthorized'>;

/** Sends one request and reads its whole response. It does not follow redirects. */
export function sendBufferedRequest(
  url: URL,
  connection: AgentOrTlsOptions,
  options: BufferedRequestOptions,
): Promise<OutboundResponse> {
  const { method = 'GET', body, signal, timeoutMs = DEFAULT_TIMEOUT_MS, maxBytes = DEFAULT_MAX_BYTES } = options;
  // Node sends the body of a DELETE or GET without a length, and the server would parse it as the next request.
  const headers = body ? { ...options.headers, 'content-length': Buffer.byteLength(body) } : options.headers;
  const connectionOptions = 'destroy' in connection ? { agent: connection } : connection;

  return new Promise((resolve, reject) => {
    let hasFailed = false;
    let currentAttempt = startAttempt();
    const timer = setTimeout(() => failRequest(new Error(`no response within ${timeoutMs / 1000} s`)), timeoutMs);

    function startAttempt(): http.ClientRequest {
      const attempt = loadHttpModule(url).request(url, { ...connectionOptions, method, headers, signal });
      let hasResponse = false;
      attempt.on('response', (response) => {
        hasResponse = true;
        readResponse(response, maxBytes).then(completeRequest, failRequest);
      });
      attempt.on('error', (error: NodeJS.ErrnoException) => {
        // The server may close a pooled connection just as the agent reuses it. A GET is safe to send again.
        const isStaleConnection = attempt.reusedSocket && error.code === 'ECONNRESET' && !hasResponse;
        if (isStaleConnection && method === 'GET' && !hasFailed) currentAttempt = startAttempt();
        else failRequest(error);
      });
      return attempt.end(body);
    }

    function completeRequest(response: OutboundResponse): void {
      clearTimeout(timer);
      resolve(response);
    }

    function failRequest(error: Error): void {
      hasFailed = true;
      clearTimeout(timer);
      reject(error);
      currentAttempt.destroy();
    }
  });
}

/** TLS and zlib are loaded on first use, because they would take a large part of a short command's duration. */
function loadHttpModule(url: URL): Pick<typeof http, 'request'> {
  return url.protocol === 'https:' ? process.getBuiltinModule('node:https') : process.getBuiltinModule('node:http');
}

function readResponse(response: http.IncomingMessage, maxBytes: number): Promise<OutboundResponse> {
  const { statusCode: status = 0, headers } = response;
  return new Promise((resolve, reject) => {
    let source: Readable = response.on('error', reject);
    if (headers['content-encoding'] === 'gzip') {
      const { createGunzip } = process.getBuiltinModule('node:zlib');
      source = response.pipe(createGunzip()).on('error', reject);
    }

    const chunks: Buffer[] = [];
    let byteCount = 0;
    source.on('data', (chunk: Buffer) => {
      byteCount += chunk.length;
      if (byteCount > maxBytes) source.destroy(new Error(`the response is larger than ${maxBytes} bytes`));
      else chunks.push(chunk);
    });
    source.on('end', () => resolve({ status, headers, body: Buffer.concat(chunks, byteCount) }));
  });
}
