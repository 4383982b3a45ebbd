interface FedclientErrorOptions extends ErrorOptions {
  /** The HTTP status of the broker's response. Any other failure, including that of a token source, has none. */
  status?: number;
  /** Whether a retry could succeed. */
  transient?: boolean;
}

const DEFAULT_EXIT_CODE = 1;
const EXIT_CODE_BY_STATUS: Record<number, number> = { 401: 11, 403: 13, 404: 14 };

/** A failure to fetch or write a secret. Its message never contains a token or a secret. */
export class FedclientError extends Error {
  override readonly name = 'FedclientError';
  readonly status?: number;
  readonly transient: boolean;

  constructor(message: string, { status, transient = false, ...options }: FedclientErrorOptions = {}) {
    super(message, options);
    this.status = status;
    this.transient = transient;
  }
}

export function isTransientStatus(status: number): boolean {
  return status === 408 || status === 429 || (status >= 500 && status !== 501);
}

export function getExitCode(error: unknown): number {
  if (!(error instanceof FedclientError) || error.status === undefined) return DEFAULT_EXIT_CODE;
  return EXIT_CODE_BY_STATUS[error.status] ?? DEFAULT_EXIT_CODE;
}
