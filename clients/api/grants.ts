import type { GrantResponse } from '../../shared/api/grants.ts';
import type {
  Account,
  Credential,
  CredentialRequest,
  DisabledAccount,
  Disabling,
  NewCredential,
} from '../../shared/domain/accounts/schema.ts';
import type { GrantRequest, LiveGrant } from '../../shared/domain/grants/schema.ts';
import type { HubConnection } from './connection.ts';
import { fetchAllItems } from './paging.ts';

export function createGrantMethods({ callRoute, fetchText }: HubConnection) {
  return {
    /** Creates a Grant, or renews the one that was created for the same subject, cluster, tier and namespace. */
    grant: (body: GrantRequest): Promise<GrantResponse> => callRoute('POST /api/grants', { body }),

    /** Lists the caller's own grants. It needs no role. */
    myGrants: async (): Promise<LiveGrant[]> => (await callRoute('GET /api/me/grants')).items,

    /** Returns the YAML of the policy that lets only the reconciler bind tier roles. */
    admissionPolicy: () => fetchText('GET /api/admission-policy.yaml'),

    disabledAccounts: (): Promise<DisabledAccount[]> =>
      fetchAllItems((token) => callRoute('GET /api/accounts', { query: { continue: token } })),
    disableAccount: (body: Account & { reason?: string }): Promise<Disabling> =>
      callRoute('PUT /api/accounts/disable', { body }),
    enableAccount: ({ issuer, user }: Account): Promise<Account> =>
      callRoute('PUT /api/accounts/enable', { body: { issuer, user } }),

    credentials: (): Promise<Credential[]> =>
      fetchAllItems((token) => callRoute('GET /api/credentials', { query: { continue: token } })),
    createCredential: (body: CredentialRequest): Promise<NewCredential> => callRoute('POST /api/credentials', { body }),
    revokeCredential: (id: string): Promise<Credential> => callRoute('DELETE /api/credentials/:id', { params: { id } }),
  };
}
