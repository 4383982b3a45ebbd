import type { ErrorCode, FleetgateError } from './fleetgate-error.ts';

/** Kubernetes' name for each code that it spells differently. */
const STATUS_REASONS: Partial<Record<ErrorCode, string>> = {
  Invalid: 'BadRequest',
  TooLarge: 'RequestEntityTooLarge',
  Unprocessable: 'Invalid',
  Internal: 'InternalError',
  UpstreamFailed: 'ServiceUnavailable',
  Unavailable: 'ServiceUnavailable',
};

export type KubernetesStatus = ReturnType<typeof toKubernetesStatus>;

/**
 * Converts an error to the `Status` object that kubectl and client-go understand.
 * Kubernetes fixes the values of a Status's own `reason`, so the error's reason is that of its only cause.
 */
export function toKubernetesStatus({ code, status, reason, message }: FleetgateError) {
  return {
    apiVersion: 'v1',
    kind: 'Status',
    metadata: {},
    status: 'Failure',
    message,
    reason: STATUS_REASONS[code] ?? code,
    details: { causes: [{ reason }] },
    code: status,
  };
}
