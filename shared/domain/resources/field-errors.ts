import { FleetgateError, type FleetgateErrorOptions } from '../../platform/errors/fleetgate-error.ts';
import { validateOutboundUrl } from '../../platform/outbound/url-policy.ts';

/** An error about one field of a manifest. Its message starts with the field's path, such as `spec.server`. */
export class InvalidFieldError extends FleetgateError {
  readonly field: string;

  constructor(field: string, message: string, options: FleetgateErrorOptions & { code?: 'Conflict' } = {}) {
    super(options.code ?? 'Invalid', `${field}: ${message}`, options);
    this.field = field;
  }
}

/** Throws an InvalidFieldError if a validator returned a `message`. */
export function rejectFieldIf(field: string, message: string | undefined | false): void {
  if (message) throw new InvalidFieldError(field, message);
}

/** A schema checks every rule of an outbound URL except the one for loopback, which depends on where the hub runs. */
export function requireAllowedUrl(policy: { allowLoopback: boolean }, field: string, url: string | undefined): void {
  rejectFieldIf(field, url && validateOutboundUrl(url, policy));
}
