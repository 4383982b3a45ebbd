import type { CloudFrontHeaders, CloudFrontRequest, CloudFrontRequestEvent, CloudFrontRequestResult } from 'aws-lambda';
import { EDGE_SETTINGS_HEADER, type EdgeSettings } from './edge-settings.ts';
import type { FetchHandler } from './invocation.ts';

/** CloudFront limits a function's response to 1 MB, including its headers. */
const MAX_BODY_BYTES = 950_000;

/**
 * Creates the handler of CloudFront's origin-request events. When it returns the request instead of a response,
 * CloudFront forwards that to the regional hub. It does so for a truncated request body, a fault or a large response.
 */
export function createEdgeHandler(createFetchHandler: (settings: EdgeSettings) => FetchHandler) {
  let configured: { settingsJson: string; baseUrl: string; handleRequest: FetchHandler } | undefined;

  return async (event: CloudFrontRequestEvent): Promise<CloudFrontRequestResult> => {
    const { config, request } = event.Records[0]?.cf ?? {};
    const settingsJson = request?.origin?.custom?.customHeaders[EDGE_SETTINGS_HEADER]?.[0]?.value;
    if (!config || !settingsJson || request.body?.inputTruncated) return request;
    // A deployment can change the settings without replacing the function.
    if (configured?.settingsJson !== settingsJson) {
      const settings: EdgeSettings = JSON.parse(settingsJson);
      configured = { settingsJson, baseUrl: settings.url, handleRequest: createFetchHandler(settings) };
    }

    const fetchRequest = toFetchRequest(request, configured.baseUrl);
    const response = await configured.handleRequest(fetchRequest, { requestId: config.requestId });
    const body = await response.text();
    if (response.status >= 500 || Buffer.byteLength(JSON.stringify(body)) > MAX_BODY_BYTES) return request;
    return { status: String(response.status), headers: toCloudFrontHeaders(response.headers), ...(body && { body }) };
  };
}

function toFetchRequest({ method, uri, querystring, headers, body }: CloudFrontRequest, baseUrl: string): Request {
  const search = querystring ? `?${querystring}` : '';
  const hasBody = body?.data && method !== 'GET' && method !== 'HEAD';
  return new Request(`${baseUrl}${uri}${search}`, {
    method,
    // A Fetch header is a byte string, so each value is passed as its UTF-8 bytes.
    headers: Object.entries(headers).flatMap(([name, entries]) =>
      entries.map(({ value }): [string, string] => [name, Buffer.from(value).toString('latin1')]),
    ),
    body: hasBody ? Buffer.from(body.data, 'base64') : undefined,
  });
}

function toCloudFrontHeaders(headers: Headers): CloudFrontHeaders {
  // CloudFront sets Content-Length itself, and rejects a response that has one.
  const allowedHeaders = [...headers].filter(([name]) => name !== 'content-length');
  return Object.fromEntries(allowedHeaders.map(([name, value]) => [name, [{ value }]]));
}
