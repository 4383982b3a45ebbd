import type { OutgoingHttpHeaders } from 'node:http';
import type { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { LambdaFunctionURLEvent, StreamifyHandler } from 'aws-lambda';
import type { ProxyDependencies } from '../../shared/domain/proxy/dependencies.ts';
import type { Downstream, ProxyRequest } from '../../shared/domain/proxy/downstream.ts';
import { createProxy } from '../../shared/domain/proxy/proxy.ts';

/** Lambda keeps running, and billing, after a client has disconnected. Clients restart a watch that ends. */
const MAX_WATCH_SECONDS = 600;
/** A watch ends this long before the function's timeout. */
const TIMEOUT_MARGIN_SECONDS = 5;

/** Creates the proxy for a function URL in `RESPONSE_STREAM` mode. Pass the result to `awslambda.streamifyResponse`. */
export function createFunctionUrlHandler(dependencies: ProxyDependencies): StreamifyHandler<LambdaFunctionURLEvent> {
  const handleRequest = createProxy(dependencies, { supportsUpgrades: false });

  return async (event, responseStream, context) => {
    let bodyStream: Writable = responseStream;

    function startResponse(statusCode: number, headers: OutgoingHttpHeaders): Writable {
      const metadata = { statusCode, headers: joinRepeatedHeaders(headers) };
      bodyStream = awslambda.HttpResponseStream.from(responseStream, metadata);
      // The runtime sends the status and headers with the first `write`, and not with `end`.
      bodyStream.write('');
      return bodyStream;
    }

    const downstream: Downstream = {
      connection: responseStream,
      startResponse,
      sendResponse(status, headers, body) {
        startResponse(status, headers).write(body ?? '');
      },
    };
    const request = toProxyRequest(event, context.getRemainingTimeInMillis());
    const outcome = await handleRequest(request, downstream);

    // Lambda may freeze the instance as soon as the response has ended.
    await dependencies.audit.flush();
    if (outcome === 'truncated') throw new Error(`request ${request.id}: the response was truncated`);
    bodyStream.end();
    await finished(bodyStream, { readable: false });
  };
}

function toProxyRequest(event: LambdaFunctionURLEvent, remainingTimeMs: number): ProxyRequest {
  const { rawPath, rawQueryString, headers, body, isBase64Encoded, requestContext } = event;
  const query = limitWatchTimeout(rawQueryString ?? '', remainingTimeMs);
  const bodyEncoding = isBase64Encoded ? 'base64' : 'utf8';
  return {
    id: requestContext.requestId,
    method: requestContext.http.method,
    url: query ? `${rawPath}?${query}` : rawPath,
    headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value])),
    body: body ? Buffer.from(body, bodyEncoding) : undefined,
  };
}

/** Makes the API server end a watch between two events, before Lambda's timeout would end it in the middle of one. */
function limitWatchTimeout(query: string, remainingTimeMs: number): string {
  const parameters = new URLSearchParams(query);
  const isWatch = /^(?:true|1)$/i.test(parameters.get('watch') ?? '');
  if (!isWatch) return query;

  const availableSeconds = Math.floor(remainingTimeMs / 1000) - TIMEOUT_MARGIN_SECONDS;
  const maxSeconds = Math.max(1, Math.min(availableSeconds, MAX_WATCH_SECONDS));
  const requestedSeconds = Number(parameters.get('timeoutSeconds')) || maxSeconds;
  parameters.set('timeoutSeconds', String(Math.min(requestedSeconds, maxSeconds)));
  return parameters.toString();
}

function joinRepeatedHeaders(headers: OutgoingHttpHeaders): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, [value].flat().join(', ')]));
}
