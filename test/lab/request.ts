import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';

export interface RequestOptions {
  method?: string;
  token?: string;
  headers?: http.OutgoingHttpHeaders;
  /** A string or bytes are sent unchanged. Any other value is sent as JSON. */
  body?: unknown;
  ca?: string;
  cert?: string;
  key?: string;
  timeoutMs?: number;
}

/** Unlike fetch, this takes a private CA, sends any header, and leaves the path exactly as written. */
export async function sendRequest(
  url: string,
  { token, body, headers, timeoutMs = 60_000, ...requestOptions }: RequestOptions = {},
) {
  const { origin, protocol } = new URL(url);
  const isRawBody = body === undefined || typeof body === 'string' || body instanceof Uint8Array;
  const request = (protocol === 'https:' ? https : http).request(origin, {
    ...requestOptions,
    method: requestOptions.method ?? (body === undefined ? 'GET' : 'POST'),
    path: url.slice(origin.length) || '/',
    signal: AbortSignal.timeout(timeoutMs),
    headers: {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(!isRawBody && { 'content-type': 'application/json' }),
      ...headers,
    },
  });
  request.end(isRawBody ? body : JSON.stringify(body));
  const [response] = (await once(request, 'response')) as [http.IncomingMessage];
  const text = (await buffer(response)).toString();
  const isJson = text !== '' && /json/.test(response.headers['content-type'] ?? '');
  return {
    status: response.statusCode as number,
    headers: response.headers,
    text,
    body: isJson ? JSON.parse(text) : undefined,
  };
}

/** Returns the JSON body of the response, and throws unless its status is 2xx. */
export async function sendRequestExpectingOk(url: string, options: RequestOptions = {}) {
  const { status, text, body } = await sendRequest(url, options);
  if (status >= 300) throw new Error(`${url} returned status ${status}: ${text.slice(0, 1000)}`);
  return body;
}
