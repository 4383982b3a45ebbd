/** Lambda takes a payload of 6 MB, after base64. */
const MAX_PART_BYTES = 4_000_000;

const GZIP_HEADERS = { 'content-type': 'application/gzip' };

export type SendPart = (part: {
  params: { upload: string; part: number };
  body: Uint8Array;
  headers: Record<string, string>;
}) => Promise<unknown>;

/**
 * Compresses `json`, and returns the options of the request that carries it.
 * If it is still too large for one request, this first sends it in parts, and the options name that upload.
 */
export async function prepareLargeBody(json: unknown, sendPart: SendPart) {
  const stream = new Blob([JSON.stringify(json)]).stream().pipeThrough(new CompressionStream('gzip'));
  const body = new Uint8Array(await new Response(stream).arrayBuffer());
  if (body.length <= MAX_PART_BYTES) return { body, headers: GZIP_HEADERS };

  const upload = crypto.randomUUID();
  const partCount = Math.ceil(body.length / MAX_PART_BYTES);
  for (let part = 0; part < partCount; part++) {
    const content = body.subarray(part * MAX_PART_BYTES, (part + 1) * MAX_PART_BYTES);
    await sendPart({ params: { upload, part }, body: content, headers: GZIP_HEADERS });
  }
  return { query: { upload, parts: partCount } };
}
