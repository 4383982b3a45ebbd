import {
  type AgentOrTlsOptions,
  type BufferedRequestOptions,
  sendBufferedRequest,
} from '../../shared/platform/outbound/buffered-request.ts';
import { FedclientError, isTransientStatus } from './errors.ts';

interface JsonRequest extends Pick<BufferedRequestOptions, 'headers' | 'timeoutMs' | 'signal'> {
  connection?: AgentOrTlsOptions;
  /** The body of a POST. Without it, the request is a GET. */
  json?: object;
}

interface JsonResponse {
  status: number;
  /** Empty if the body is not JSON. */
  fields: Record<string, unknown>;
}

const DEFAULT_TIMEOUT_MS = 30_000;
const MAX_RESPONSE_BYTES = 32 * 2 ** 20;
const MAX_SERVER_MESSAGE_LENGTH = 500;
/** A retry does not help with a certificate or protocol error. */
const PERMANENT_ERROR_CODE = /CERT|^ERR_|^UNABLE_TO_|^EPROTO$/;

/** Sends one request. It follows no redirect, because that would send the token to another server. */
export async function requestJson(url: URL, request: JsonRequest): Promise<JsonResponse> {
  const { connection = {}, json, headers, signal, timeoutMs = DEFAULT_TIMEOUT_MS } = request;
  const options = {
    method: json ? 'POST' : 'GET',
    headers: { accept: 'application/json', ...(json && { 'content-type': 'application/json' }), ...headers },
    body: json && JSON.stringify(json),
    signal,
    timeoutMs,
    maxBytes: MAX_RESPONSE_BYTES,
  };
  try {
    const { status, body } = await sendBufferedRequest(url, connection, options);
    return { status, fields: parseFields(body) };
  } catch (cause) {
    signal?.throwIfAborted();
    const { code = '', message } = cause as NodeJS.ErrnoException;
    throw new FedclientError(`cannot reach ${url.origin}: ${message.trim() || code}`, {
      cause,
      transient: !PERMANENT_ERROR_CODE.test(code),
    });
  }
}

/** Describes an error response from `serverName`. The server's message is reduced to one line, without `token`. */
export function describeErrorResponse(serverName: string, { status, fields }: JsonResponse, token?: string) {
  let detail = '';
  if (typeof fields.message === 'string') {
    const redactedMessage = token ? fields.message.replaceAll(token, '[token]') : fields.message;
    detail = `: ${redactedMessage}`.replace(/\p{Cc}+/gu, ' ').slice(0, MAX_SERVER_MESSAGE_LENGTH);
  }
  return { message: `${serverName} answered ${status}${detail}`, transient: isTransientStatus(status) };
}

function parseFields(body: Buffer): Record<string, unknown> {
  try {
    return JSON.parse(body.toString()) ?? {};
  } catch {
    return {};
  }
}
