import type { OutboundResponse } from '../../../platform/outbound/outbound.ts';

/** The timeout of each call to a store. One read can take several calls, and API Gateway times out after 30 s. */
export const STORE_TIMEOUT_MS = 5000;

/** Returns an empty object for a body that is not JSON, because the parser's error would quote part of the body. */
export function parseResponseBody<T>({ body }: OutboundResponse): Partial<T> {
  try {
    return JSON.parse(body.toString()) ?? {};
  } catch {
    return {};
  }
}

/** Percent-encodes each segment of `path` for a URL, and drops the empty segments. */
export function encodePath(path: string): string {
  return path.split('/').filter(Boolean).map(encodeURIComponent).join('/');
}

export const trimTrailingSlashes = (url: string) => url.replace(/\/+$/, '');
