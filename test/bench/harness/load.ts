import assert from 'node:assert';
import { join } from 'node:path';
import { runProcess } from '../../lab/processes.ts';
import { findOnPath } from '../../lab/programs.ts';
import { createTempFile } from '../../lab/temp-files.ts';

const CONNECTION_COUNT = 16;

interface LoadRequest {
  path: string;
  method?: string;
  token?: string;
  headers?: Record<string, string>;
  /** The body is sent as JSON. */
  body?: unknown;
}

interface LoadOptions {
  /** The server's origin. wrk verifies no certificate. */
  url: string;
  /** The requests are sent in round-robin order. */
  requests: LoadRequest[];
  seconds: number;
  /** Every response must have this status. */
  expectedStatus: number;
  /** Throws on a wrong response. It receives up to 2,000 distinct bodies from the whole run, without their requests. */
  assertBody(body: string): void;
}

/** Formats a request as load.lua reads it: a line with the byte count, and then the HTTP message. */
function serializeRequest(host: string, { path, method, token, headers, body }: LoadRequest): string {
  const content = body === undefined ? '' : JSON.stringify(body);
  const fields = Object.entries({
    host,
    ...(token && { authorization: `Bearer ${token}` }),
    ...(content && { 'content-type': 'application/json', 'content-length': Buffer.byteLength(content) }),
    ...headers,
  });
  const head = fields.map(([name, value]) => `${name}: ${value}\r\n`).join('');
  const message = `${method ?? (content ? 'POST' : 'GET')} ${path} HTTP/1.1\r\n${head}\r\n${content}`;
  return `${Buffer.byteLength(message)}\n${message}`;
}

/** Generates load from a wrk process, which takes little CPU time away from the server. */
export async function runLoad({ url, requests, seconds, expectedStatus, assertBody }: LoadOptions) {
  const wrk = findOnPath('wrk');
  assert(wrk, 'The benchmark needs wrk: install it with your package manager');
  const { host, origin } = new URL(url);
  const requestsFile = createTempFile('requests', requests.map((request) => serializeRequest(host, request)).join(''));
  const script = join(import.meta.dirname, 'load.lua');
  const flags = ['-t1', `-c${CONNECTION_COUNT}`, `-d${seconds}s`, '--timeout', '30s', '-s', script];
  const { code, stdout, stderr } = await runProcess(wrk, [...flags, origin, '--', requestsFile], {
    timeoutMs: (seconds + 120) * 1000,
  });
  assert.equal(code, 0, stderr);

  // load.lua appends NUL-separated records to wrk's own report: a summary, and then the samples as "STATUS BODY".
  const [summary, ...samples] = stdout.split('\0').slice(1);
  const { responseCount, durationMicroseconds, errorCount } = JSON.parse(summary);
  assert(
    responseCount > 0 && errorCount === 0,
    `${responseCount} responses and ${errorCount} socket errors from ${origin}`,
  );
  for (const sample of samples) {
    const status = Number(sample.slice(0, 3));
    assert(status === expectedStatus, `Expected status ${expectedStatus}, but received: ${sample.slice(0, 500)}`);
    assertBody(sample.slice(4));
  }
  return { perSecond: responseCount / (durationMicroseconds / 1e6), responseCount: responseCount as number };
}
