const STATUS_BY_CODE = {
  Invalid: 400,
  Unauthorized: 401,
  Forbidden: 403,
  NotFound: 404,
  MethodNotAllowed: 405,
  Conflict: 409,
  TooLarge: 413,
  Unprocessable: 422,
  TooManyRequests: 429,
  Internal: 500,
  NotImplemented: 501,
  UpstreamFailed: 502,
  Unavailable: 503,
} as const;

/** The class of an error. Codes are public API: clients branch on them. */
export type ErrorCode = keyof typeof STATUS_BY_CODE;

export const ERROR_CODES = Object.keys(STATUS_BY_CODE) as ErrorCode[];

/** A user of one issuer, as the audit trail names them. */
export interface Principal {
  issuer: string;
  username: string;
}

export interface FleetgateErrorOptions extends ErrorOptions {
  /** A stable name for the cause, such as `token-expired`. Clients receive it and branch on it. Default: the code. */
  reason?: string;
  /** The reason in the audit record, where that differs from what the caller is told. Default: `reason`. */
  auditReason?: string;
  /** Who was rejected, for the audit record of an authentication that identified its caller and then failed. */
  caller?: Principal;
}

/** A failure whose message is safe to show to the caller. Any other error is a fault of the hub. */
export class FleetgateError extends Error {
  override readonly name = 'FleetgateError';
  readonly code: ErrorCode;
  readonly status: (typeof STATUS_BY_CODE)[ErrorCode];
  readonly reason: string;
  readonly auditReason: string;
  readonly caller?: Principal;

  constructor(code: ErrorCode, message: string, options: FleetgateErrorOptions = {}) {
    super(message, options);
    this.code = code;
    this.status = STATUS_BY_CODE[code];
    this.reason = options.reason ?? code;
    this.auditReason = options.auditReason ?? this.reason;
    this.caller = options.caller;
  }

  /** The body of an error response. */
  toResponseBody(): { code: ErrorCode; reason: string; message: string } {
    return { code: this.code, reason: this.reason, message: this.message };
  }
}

export function hasCode(error: unknown, code: ErrorCode): error is FleetgateError {
  return error instanceof FleetgateError && error.code === code;
}

/** Whether `error` is a FleetgateError with one of `reasons`. */
export function hasReason(error: unknown, ...reasons: string[]): error is FleetgateError {
  return error instanceof FleetgateError && reasons.includes(error.reason);
}

export function getCodeForStatus(status: number): ErrorCode {
  return ERROR_CODES.find((code) => STATUS_BY_CODE[code] === status) ?? (status < 500 ? 'Invalid' : 'Unavailable');
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
