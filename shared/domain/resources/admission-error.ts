import { type ErrorCode, FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import type { ManifestError } from './results.ts';

const MAX_ERRORS_IN_MESSAGE = 5;
const MAX_ERRORS_IN_RESPONSE = 100;

/** One or more manifests of a request were rejected, and so nothing was written. */
export class AdmissionError extends FleetgateError {
  readonly #errors: ManifestError[];

  constructor(errors: ManifestError[], { code, reason }: { code: ErrorCode; reason?: string } = { code: 'Invalid' }) {
    const messages = errors.slice(0, MAX_ERRORS_IN_MESSAGE).map(({ message }) => message);
    if (errors.length > messages.length) messages.push(`and ${errors.length - messages.length} more`);
    super(code, messages.join('; '), { reason, auditReason: code });
    this.#errors = errors.slice(0, MAX_ERRORS_IN_RESPONSE);
  }

  override toResponseBody() {
    return { ...super.toResponseBody(), problems: this.#errors };
  }
}
