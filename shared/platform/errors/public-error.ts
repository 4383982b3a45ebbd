import { FleetgateError } from './fleetgate-error.ts';

/** Converts any thrown value to an error that the caller may see. The details of a fault go only to the log. */
export function toPublicError(error: unknown, requestId: string): FleetgateError {
  const isPublic = error instanceof FleetgateError;
  const hasHiddenDetails = !isPublic || (error.code === 'Unavailable' && error.cause);
  if (hasHiddenDetails) console.error(`request ${requestId} failed:`, error);
  return isPublic ? error : new FleetgateError('Internal', `the hub failed; its log has request ${requestId}`);
}
