import { finished, type Readable } from 'node:stream';
import type { Context } from 'hono';
import { parseJson } from '../documents/parse-json.ts';
import { FleetgateError } from '../errors/fleetgate-error.ts';

const MIB = 2 ** 20;

/** Reads a request's body. Throws `TooLarge` as soon as the body is known to exceed `maxBytes`. */
export async function readBody(c: Context, maxBytes = MIB): Promise<Buffer> {
  if (Number(c.req.header('content-length')) > maxBytes) throw createTooLargeError(maxBytes);

  // On Node, wrapping the request in a web stream would cost more than all the rest of a cached review.
  const nodeRequest = (c.env as { incoming?: Readable } | undefined)?.incoming;
  if (nodeRequest) return readStream(nodeRequest, maxBytes);
  // A Lambda event already holds the whole body.
  const body = Buffer.from(await c.req.raw.arrayBuffer());
  if (body.length > maxBytes) throw createTooLargeError(maxBytes);
  return body;
}

function readStream(stream: Readable, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let byteCount = 0;
    function appendChunk(chunk: Buffer): void {
      byteCount += chunk.length;
      if (byteCount <= maxBytes) {
        chunks.push(chunk);
      } else {
        stream.off('data', appendChunk).pause();
        reject(createTooLargeError(maxBytes));
      }
    }
    stream.on('data', appendChunk);
    finished(stream, (error) => (error ? reject(error) : resolve(Buffer.concat(chunks))));
  });
}

function createTooLargeError(maxBytes: number): FleetgateError {
  const limit = maxBytes < MIB ? `${maxBytes / 1024} KB` : `${maxBytes / MIB} MB`;
  return new FleetgateError('TooLarge', `the request body is over ${limit}`);
}

/** An empty body counts as `{}`. */
export function parseJsonBody(body: Uint8Array): unknown {
  return parseJson(new TextDecoder().decode(body).trim() || '{}', 'the request body');
}

export async function readJson(c: Context, maxBytes?: number): Promise<unknown> {
  return parseJsonBody(await readBody(c, maxBytes));
}
