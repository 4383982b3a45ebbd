import { X509Certificate } from 'node:crypto';
import { type APIGatewayProxyResult, handle, type LambdaEvent } from '@hono/aws-lambda';
import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import type { Hono } from 'hono';
import type { FetchHandler, LambdaBindings } from './invocation.ts';
import { getOptionalSetting, getSetting } from './settings.ts';

export type GatewayHandler = (event: APIGatewayProxyEventV2) => Promise<APIGatewayProxyResult>;

/**
 * API Gateway has already decoded the path, so these characters must be encoded again. Otherwise they would be decoded
 * twice or parsed as URL syntax, and a slash before a dot segment would let URL normalization remove that segment.
 */
const UNSAFE_PATH_CHARACTER_PATTERN = /[%?#\\\s\p{Cc}]|\/(?=\.\.?(?:\/|$))/gu;

/** Creates the handler of the events of an API Gateway HTTP API. */
export function createGatewayHandler(handleRequest: FetchHandler): GatewayHandler {
  const hubHost = new URL(getSetting('url')).host;
  const mutualTlsHost = getOptionalSetting('mutualTlsDomain');

  function buildBindings({ requestContext }: APIGatewayProxyEventV2): LambdaBindings {
    const { requestId, domainName, authentication } = requestContext;
    const certificatePem = domainName === mutualTlsHost && authentication?.clientCert?.clientCertPem;
    return { requestId, certificate: certificatePem ? new X509Certificate(certificatePem) : undefined };
  }

  return (event) => {
    const bindings = buildBindings(event);
    // A replica forwards requests to the gateway's generated host name, which an app must not use as its public URL.
    const domainName = bindings.certificate ? event.requestContext.domainName : hubHost;
    const normalizedEvent = {
      ...event,
      requestContext: { ...event.requestContext, domainName },
      rawPath: event.rawPath.replace(UNSAFE_PATH_CHARACTER_PATTERN, encodeURIComponent),
    };
    // The adapter uses only an app's `fetch` method, and declares its own type for the same event.
    const app = { fetch: (request: Request) => handleRequest(request, bindings) } as Hono;
    return handle(app)(normalizedEvent as unknown as LambdaEvent);
  };
}
