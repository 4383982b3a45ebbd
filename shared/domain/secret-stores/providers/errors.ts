/** The errors of a read. No message quotes a store's response, which could contain a credential or a secret. */
import { FleetgateError } from '../../../platform/errors/fleetgate-error.ts';

type StoreFailureReason =
  'credential-invalid' | 'store-failed' | 'store-misconfigured' | 'store-refused' | 'store-sealed' | 'unreachable';

export function createStoreError(reason: StoreFailureReason, message: string): FleetgateError {
  return new FleetgateError('UpstreamFailed', message, { reason });
}

export function createUnexpectedStatusError(serviceName: string, status: number): FleetgateError {
  return status === 401 || status === 403
    ? createStoreError('store-refused', `${serviceName} rejected the broker's credential (${status})`)
    : createStoreError('store-failed', `${serviceName} responded with status ${status}`);
}

export function createMalformedResponseError(serviceName: string): FleetgateError {
  return createStoreError('store-failed', `${serviceName} sent a response that does not match its API`);
}

export function createNoSuchVersionError(message = 'the secret has no such version'): FleetgateError {
  return new FleetgateError('Unprocessable', message, { reason: 'no-such-version' });
}

/** `description` completes a sentence that starts with "the key". */
export function createInvalidKeyError(description: string): FleetgateError {
  return new FleetgateError('Invalid', `the key ${description}`, { reason: 'invalid-key' });
}
