/**
 * Builds the events that AWS sends to functions. A request is `{method, url, headers, body}`, where `url` is the path
 * and query as the client sent them.
 */
import { randomUUID } from 'node:crypto';
import { unescape as decodePath } from 'node:querystring';

/** A function URL's event has the path as it was sent, still percent-encoded. */
export function buildFunctionUrlEvent({ method = 'GET', url, headers = {}, body }, domainName) {
  const [rawPath, ...queryParts] = url.split('?');
  const isBase64Encoded = !/json|^text\//.test(headers['content-type'] ?? '') || 'content-encoding' in headers;
  return {
    version: '2.0',
    routeKey: '$default',
    rawPath,
    rawQueryString: queryParts.join('?'),
    headers: { ...headers, host: domainName },
    requestContext: { domainName, requestId: randomUUID(), http: { method, path: rawPath, sourceIp: '192.0.2.1' } },
    isBase64Encoded,
    ...(body?.length > 0 && { body: Buffer.from(body).toString(isBase64Encoded ? 'base64' : 'utf8') }),
  };
}

/** An HTTP API's event has the decoded path. It has a `clientCertPem` only on a mutual-TLS domain. */
export function buildGatewayEvent(request, domainName, clientCertPem?) {
  const event = buildFunctionUrlEvent(request, domainName);
  const authentication = clientCertPem && { clientCert: { clientCertPem } };
  return { ...event, rawPath: decodePath(event.rawPath), requestContext: { ...event.requestContext, authentication } };
}

function toCloudFrontHeaders(headers) {
  return Object.fromEntries(Object.entries(headers).map(([key, value]) => [key, [{ key, value }]]));
}

/** Builds CloudFront's origin-request event, with the body included. */
export function buildCloudFrontEvent({ method = 'GET', url, headers = {}, body = '' }, customHeaders) {
  const [uri, querystring = ''] = url.split('?');
  const request = {
    method,
    uri,
    querystring,
    headers: toCloudFrontHeaders(headers),
    body: {
      action: 'read-only',
      encoding: 'base64',
      inputTruncated: false,
      data: Buffer.from(body).toString('base64'),
    },
    origin: { custom: { domainName: 'hub.example.com', customHeaders: toCloudFrontHeaders(customHeaders) } },
  };
  return { Records: [{ cf: { config: { eventType: 'origin-request', requestId: randomUUID() }, request } }] };
}

export function buildQueueEvent(messages) {
  return {
    Records: messages.map(({ MessageId, Body }) => ({ messageId: MessageId, body: Body, eventSource: 'aws:sqs' })),
  };
}
