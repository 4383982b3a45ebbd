import type { Clock } from '../../platform/clock/clock.ts';
import { FleetgateError, hasCode } from '../../platform/errors/fleetgate-error.ts';
import type { Downstream } from './downstream.ts';
import type { ForwardedRequest } from './forward.ts';

/** The table cache is up to 1.5 s behind, so these values end a revoked stream within the 5 s that the hub guarantees. */
const CHECK_INTERVAL_MS = 500;
const MAX_UNCONFIRMED_MS = 2000;

interface MonitorOptions {
  forwarded: ForwardedRequest;
  downstream: Downstream;
  /** Throws if the caller has lost access, or throws `Unavailable` if that cannot be determined. */
  confirmAccess(): Promise<void>;
  /** Receives the reason, before the monitor cancels a request whose access has ended or cannot be confirmed. */
  onRevoked(error: unknown): void;
}

interface MonitoredRequest {
  options: MonitorOptions;
  isChecking: boolean;
  unconfirmedSince: number | undefined;
}

/** Enforces timeouts and revocations on open requests. It has one timer, since a timer for each would slow short ones. */
export function createRequestMonitor(clock: Clock) {
  const openRequests = new Set<MonitoredRequest>();
  let timer: NodeJS.Timeout | undefined;

  function checkOpenRequests(): void {
    for (const request of openRequests) void checkRequest(request);
    if (openRequests.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  }

  async function checkRequest(request: MonitoredRequest): Promise<void> {
    request.options.forwarded.enforceTimeout();

    const now = clock.now();
    request.unconfirmedSince ??= now;
    if (now - request.unconfirmedSince > MAX_UNCONFIRMED_MS) return revokeRequest(request, createUnconfirmedError());
    if (request.isChecking) return;

    request.isChecking = true;
    try {
      await request.options.confirmAccess();
      request.unconfirmedSince = undefined;
    } catch (error) {
      // A brief failure of the table must not end every open shell, so only a denial takes effect immediately.
      if (!hasCode(error, 'Unavailable')) revokeRequest(request, error);
    }
    request.isChecking = false;
  }

  function revokeRequest(request: MonitoredRequest, error: unknown): void {
    const wasOpen = openRequests.delete(request);
    if (!wasOpen) return;
    request.options.onRevoked(error);
    request.options.forwarded.cancel();
  }

  return {
    /**
     * Cancels `options.forwarded` when the caller disconnects, or when `options.confirmAccess` denies access or keeps
     * failing. Returns the function that stops the monitoring.
     */
    monitorRequest(options: MonitorOptions): () => void {
      const request: MonitoredRequest = { options, isChecking: false, unconfirmedSince: undefined };
      openRequests.add(request);
      timer ??= setInterval(checkOpenRequests, CHECK_INTERVAL_MS).unref();

      const { connection } = options.downstream;
      const { cancel } = options.forwarded;
      if (connection.destroyed) cancel();
      else connection.on('close', cancel);

      return () => {
        openRequests.delete(request);
        connection.off('close', cancel);
      };
    },
  };
}

function createUnconfirmedError(): FleetgateError {
  return new FleetgateError('Unavailable', 'the hub cannot confirm that access is still granted', {
    reason: 'unconfirmed',
  });
}
