/** The interface between the proxy and its two adapters, which are the Node server and the Lambda function URL. */
import type { X509Certificate } from 'node:crypto';
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { Duplex, Readable, Writable } from 'node:stream';

export interface ProxyRequest {
  id: string;
  method: string;
  /** The path and query, not decoded. */
  url: string;
  /** The names are in lowercase. */
  headers: IncomingHttpHeaders;
  body?: Readable | Buffer;
  /** The client certificate, if the TLS handshake verified one. */
  certificate?: X509Certificate;
}

/** The connection to the caller. The adapter ends the streams that `startResponse` and `switchProtocols` return. */
export interface Downstream {
  /** It emits `close` when the caller disconnects. */
  connection: Writable;
  /** Sends a complete response. */
  sendResponse(status: number, headers: OutgoingHttpHeaders, body: Buffer | undefined): void;
  /** Sends the status and headers immediately, and returns the stream for the body. */
  startResponse(status: number, headers: OutgoingHttpHeaders): Writable;
  /** Sends status 101, and returns the raw connection. Only an upgrade request has this method. */
  switchProtocols?(headers: OutgoingHttpHeaders): Duplex;
}

/**
 * How a response ended. It is `truncated` if a connection failed, and `revoked` if the hub ended it. In both cases the
 * body is incomplete, and the adapter should let the caller detect that.
 */
export type StreamOutcome = 'complete' | 'truncated' | 'revoked';

/** Resolves when the last byte has been written, and never rejects. */
export type ProxyHandler = (request: ProxyRequest, downstream: Downstream) => Promise<StreamOutcome>;
