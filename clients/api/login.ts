import type { LoginIssuer } from '../../shared/domain/identity/login-issuer.ts';
import type { HubConnection } from './connection.ts';

export function createLoginMethods({ callRoute }: HubConnection) {
  return {
    /** Lists the issuers that people sign in with. It needs no token. */
    loginIssuers: async (): Promise<LoginIssuer[]> => (await callRoute('GET /api/login', { anonymous: true })).issuers,
  };
}
