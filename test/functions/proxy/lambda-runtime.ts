import { randomUUID } from 'node:crypto';
import { PassThrough } from 'node:stream';

interface ResponseMetadata {
  statusCode: number;
  headers: Record<string, string>;
}

/** A fake of Lambda's `awslambda` global. Like the real one, it sends the metadata only with the first `write`. */
export const awslambda = {
  streamifyResponse: <T>(handler: T) => handler,
  HttpResponseStream: {
    from(stream: PassThrough, metadata: ResponseMetadata) {
      const originalWrite = stream.write.bind(stream);
      stream.write = (chunk) => {
        stream.write = originalWrite;
        stream.emit('metadata', metadata);
        return originalWrite(chunk);
      };
      return stream;
    },
  },
};

export function invokeFunctionUrl(
  handler: (event: never, stream: never, context: never) => unknown,
  url: string,
  { method = 'GET', token = '', headers = {}, body = Buffer.alloc(0) } = {},
) {
  const [rawPath, rawQueryString = ''] = url.split('?');
  const event = {
    version: '2.0',
    rawPath,
    rawQueryString,
    headers: { authorization: `Bearer ${token}`, 'x-forwarded-for': '127.0.0.1', ...headers },
    requestContext: { requestId: randomUUID(), http: { method } },
    ...(body.length > 0 && { body: body.toString('base64'), isBase64Encoded: true }),
  };
  const stream = new PassThrough();
  const metadata = new Promise<ResponseMetadata>((resolve) => stream.once('metadata', resolve));
  const invocation = handler(event as never, stream as never, { getRemainingTimeInMillis: () => 65_000 } as never);
  return { metadata, stream, invocation };
}
