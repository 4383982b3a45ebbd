import { createConnection, type HubConnection } from '../../api/connection.ts';
import { getCurrentToken } from './session.ts';

/** The event that is dispatched on the window when the hub rejects the session's token with status 401. */
export const SESSION_ENDED_EVENT = 'fleetgate:session-ended';

/** Each page creates only the API methods that it calls from this connection, so that its bundle includes no others. */
export const connection = createConnection({
  url: location.origin,
  token: getCurrentToken,
  async fetch(url, init) {
    const response = await fetch(url, init);
    if (response.status === 401 && init.headers.authorization) dispatchEvent(new Event(SESSION_ENDED_EVENT));
    return response;
  },
});

/** Returns a connection that starts no call after `signal` aborts, which stops a method that reads many pages. */
export function createAbortableConnection(signal: AbortSignal): HubConnection {
  return {
    ...connection,
    callRoute(route, options) {
      signal.throwIfAborted();
      return connection.callRoute(route, options);
    },
  };
}
