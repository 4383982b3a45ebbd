/** The constants and types that the broker shares with its clients. */

export const FEDERATION_API_VERSION = 'federation.secureguard.io/v1alpha1';
export const TOKEN_HEADER = 'x-workload-token';
/** This header carries a ticket from the admin API to `POST /secretstore/{store}/check`. */
export const TICKET_HEADER = 'x-check-ticket';
export const DEFAULT_AUDIENCE = 'secureguard-federation';

export interface RemoteRef {
  key: string;
  /** A field of a JSON secret: its literal name, or a dotted path. */
  property?: string;
  version?: string;
}

export interface SecretResponse {
  value: string;
  /** It is present when the secret is not valid UTF-8. */
  encoding?: 'base64';
}
