/** Streamed requests and protocol upgrades, on undici. Import this file dynamically, because undici is slow to load. */
import { type Duplex, PassThrough, Readable } from 'node:stream';
import { createSecureContext } from 'node:tls';
import { buildConnector, Client, type Dispatcher, Pool } from 'undici';
import { createAddressGuard, type NetworkSettings } from './address-guard.ts';
import { IDLE_CONNECTION_TIMEOUT_MS } from './outbound.ts';

const CONNECT_TIMEOUT_MS = 10_000;
/** TCP keep-alive probes detect a dead server behind a stream that has no traffic. */
const TCP_KEEP_ALIVE_DELAY_MS = 1000;
/**
 * undici is paused when a body has this many unread bytes, and resumed when the body is below its high-water mark. Each
 * resume makes undici read up to 128 KiB more from the socket, so it must parse more than that before the next pause.
 * Otherwise the socket's buffer grows without limit.
 */
const PAUSE_THRESHOLD_BYTES = 256 * 1024;
const BODY_HIGH_WATER_MARK_BYTES = 16 * 1024;

/** Names are in lowercase, and a repeated header is an array. Each character of a value is one byte (latin1). */
export type StreamHeaders = Record<string, string | string[] | undefined>;

export interface StreamRequest {
  method: string;
  /** The path and query, which are sent exactly as written. */
  path: string;
  headers: StreamHeaders;
  /** A stream is sent in chunks, unless `headers` has its `content-length`. The client never destroys it. */
  body?: Readable | Buffer;
  /** The protocol to which the server is asked to switch. */
  upgrade?: string;
}

export interface StreamResponse {
  status: number;
  headers: StreamHeaders;
  /** The server is read no faster than this stream is. After a 101, this is `tunnel`. */
  body: Readable;
  /** Whether the whole body has been received. */
  isComplete: boolean;
  /** The connection, if the server has switched protocols. */
  tunnel?: Duplex;
}

export interface StreamCall {
  /** Resolves when the headers arrive. Only connecting has a timeout, so the caller must enforce any other. */
  response: Promise<StreamResponse>;
  /** Fails `response` or its body with `reason`, and closes the connection. One that is still connecting sends nothing. */
  abort(reason: Error): void;
}

export interface StreamClient {
  sendRequest(request: StreamRequest): StreamCall;
}

/** The errors of sockets that had received data before they failed. */
const reusedSocketErrors = new WeakSet<Error>();

/**
 * Creates a connection pool for the origin of `url`. `ca` is PEM, and replaces the system's roots. The pool needs no
 * clean-up: idle connections time out, and do not keep the process alive.
 */
export function createStreamClient(network: NetworkSettings, url: URL, ca?: string): StreamClient {
  const clientOptions = {
    connect: createGuardedConnector(network, url, ca),
    keepAliveTimeout: IDLE_CONNECTION_TIMEOUT_MS,
    keepAliveMaxTimeout: IDLE_CONNECTION_TIMEOUT_MS,
    // A watch or a followed log may be silent for any length of time.
    headersTimeout: 0,
    bodyTimeout: 0,
  };
  const pool = new Pool(url.origin, clientOptions);
  const createRetryClient = () => new Client(url.origin, clientOptions);
  return { sendRequest: (request) => new DispatchedCall(request, pool, createRetryClient) };
}

function createGuardedConnector(network: NetworkSettings, url: URL, ca: string | undefined): buildConnector.connector {
  const usesTls = url.protocol === 'https:';
  const guard = createAddressGuard(network, usesTls);
  const connectSocket = buildConnector({
    lookup: guard.lookup,
    // All connections share one context, so that `ca` is parsed once.
    secureContext: usesTls ? createSecureContext({ ca }) : undefined,
    timeout: CONNECT_TIMEOUT_MS,
    keepAliveInitialDelay: TCP_KEEP_ALIVE_DELAY_MS,
  });

  return (options, callback) => {
    const validationError = guard.validateHost(options.hostname);
    // undici expects a connector to call back asynchronously, as a socket does.
    if (validationError) return queueMicrotask(() => callback(validationError, null));

    connectSocket(options, (connectError, socket) => {
      if (connectError) return callback(connectError, null);
      // undici does not tell a handler whether its connection was reused. This listener also keeps an error on an
      // upgraded socket from being an uncaught exception.
      socket.on('error', (error) => {
        if (socket.bytesRead > 0) reusedSocketErrors.add(error);
      });
      callback(null, socket);
    });
  };
}

/** One request. undici calls the `on*` methods as the request progresses. */
class DispatchedCall implements StreamCall, Dispatcher.DispatchHandler {
  readonly response: Promise<StreamResponse>;

  readonly #options: Dispatcher.DispatchOptions;
  /** Undefined if the request must not be retried, or has been. */
  #createRetryClient: (() => Client) | undefined;
  #resolve!: (response: StreamResponse) => void;
  #reject!: (error: Error) => void;
  #controller: Dispatcher.DispatchController | undefined;
  #receivedResponse: StreamResponse | undefined;
  /** NaN if the response has no `content-length`. */
  #remainingBytes = Number.NaN;
  #abortReason: Error | undefined;

  constructor({ method, path, headers, body, upgrade }: StreamRequest, pool: Pool, createRetryClient: () => Client) {
    this.response = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    if (method === 'GET' && !body && !upgrade) this.#createRetryClient = createRetryClient;
    // `reset` closes the connection after the response. After a rejected upgrade, the next hop may have stopped parsing
    // the connection as HTTP, so it must not be reused.
    this.#options = { method, path, headers, body: toDispatchBody(body), upgrade, reset: Boolean(upgrade) };
    pool.dispatch(this.#options, this);
  }

  abort(reason: Error): void {
    this.#abortReason ??= reason;
    this.#failCall(reason);
    this.#controller?.abort(reason);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    // A request that was aborted while it was connecting must not be sent.
    if (this.#abortReason) controller.abort(this.#abortReason);
  }

  onRequestUpgrade(_: Dispatcher.DispatchController, status: number, headers: StreamHeaders, tunnel: Duplex): void {
    this.#receivedResponse = { status, headers, body: tunnel, isComplete: false, tunnel };
    this.#resolve(this.#receivedResponse);
  }

  onResponseStart(controller: Dispatcher.DispatchController, status: number, headers: StreamHeaders): void {
    const isInformational = status < 200;
    if (isInformational) return;
    const body = new Readable({ highWaterMark: BODY_HIGH_WATER_MARK_BYTES, read: () => controller.resume() });
    body.on('error', ignoreError);
    this.#remainingBytes = Number(headers['content-length']);
    this.#receivedResponse = { status, headers, body, isComplete: false };
    this.#resolve(this.#receivedResponse);
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    if (!this.#receivedResponse) return;
    const { body } = this.#receivedResponse;
    body.push(chunk);
    this.#remainingBytes -= chunk.length;
    // If undici were paused after the last byte, it would report the server's closing of the connection as an error.
    if (body.readableLength >= PAUSE_THRESHOLD_BYTES && this.#remainingBytes !== 0) controller.pause();
  }

  onResponseEnd(): void {
    if (!this.#receivedResponse) return;
    this.#receivedResponse.isComplete = true;
    this.#receivedResponse.body.push(null);
  }

  onResponseError(_: Dispatcher.DispatchController, undiciError: Error): void {
    const error = toSocketError(undiciError);
    // A 304 has no body, but undici expects as many bytes as its Content-Length, which describes the cached content.
    if (this.#receivedResponse?.status === 304 && error.code === 'UND_ERR_RES_CONTENT_LENGTH_MISMATCH') {
      this.onResponseEnd();
      return;
    }
    const isStaleConnection = error.code === 'ECONNRESET' && reusedSocketErrors.has(undiciError);
    const createRetryClient = this.#createRetryClient;
    if (!isStaleConnection || !createRetryClient || this.#receivedResponse || this.#abortReason) {
      this.#failCall(error);
      return;
    }
    // The server may close a pooled connection just as the pool reuses it. The pool's other connections may be stale
    // too, so the retry has a new connection of its own.
    this.#createRetryClient = undefined;
    createRetryClient().dispatch({ ...this.#options, reset: true }, this);
  }

  #failCall(error: Error): void {
    if (this.#receivedResponse) this.#receivedResponse.body.destroy(error);
    else this.#reject(error);
  }
}

/** undici destroys a body stream when its request ends. It gets a copy, so that the owner can still drain the original. */
function toDispatchBody(body: StreamRequest['body']): StreamRequest['body'] {
  return body instanceof Readable ? body.pipe(new PassThrough().on('error', ignoreError)) : body;
}

/** An `error` event without a listener would end the process. The error reaches the caller through `StreamCall`. */
function ignoreError(): void {}

/** Converts undici's errors to those of `sendBufferedRequest`, which `describeConnectionFailure` knows. */
function toSocketError(error: NodeJS.ErrnoException): NodeJS.ErrnoException {
  if (error.code === 'UND_ERR_CONNECT_TIMEOUT') return new Error(`no response within ${CONNECT_TIMEOUT_MS / 1000} s`);
  if (error.code === 'UND_ERR_SOCKET') return Object.assign(new Error(error.message), { code: 'ECONNRESET' });
  if (error.code?.startsWith('ERR_SSL_')) return Object.assign(new Error(error.message), { code: 'EPROTO' });
  return error;
}
