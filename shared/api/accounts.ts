import {
  accountSchema,
  credentialRequestSchema,
  credentialSchema,
  disabledAccountSchema,
  disableRequestSchema,
  disableResultSchema,
  newCredentialSchema,
} from '../domain/accounts/schema.ts';
import { buildListSchema } from '../domain/resources/results.ts';
import { continueQuerySchema } from './common.ts';
import { defineRoute } from './route.ts';

/** A username can contain any character, so it travels in the body and not in the path. */
export const ACCOUNT_ROUTES = {
  listDisabledAccounts: defineRoute({
    method: 'GET',
    path: '/api/accounts',
    access: 'auditor',
    action: 'accounts.list',
    summary: 'List the disabled accounts',
    query: continueQuerySchema,
    response: buildListSchema(disabledAccountSchema),
  }),
  disableAccount: defineRoute({
    method: 'PUT',
    path: '/api/accounts/disable',
    access: 'admin',
    action: 'accounts.disable',
    summary: "End a user's grants, credentials, streams and admin rights at the hub. They need not have signed in",
    body: disableRequestSchema,
    response: disableResultSchema,
  }),
  enableAccount: defineRoute({
    method: 'PUT',
    path: '/api/accounts/enable',
    access: 'admin',
    action: 'accounts.enable',
    summary: 'Enable an account again. Its grants come back; its credentials do not',
    body: accountSchema,
    response: accountSchema,
  }),
  listCredentials: defineRoute({
    method: 'GET',
    path: '/api/credentials',
    access: 'auditor',
    action: 'credentials.list',
    summary: 'List the hub credentials, without their tokens',
    query: continueQuerySchema,
    response: buildListSchema(credentialSchema),
  }),
  createCredential: defineRoute({
    method: 'POST',
    path: '/api/credentials',
    access: 'admin',
    action: 'credentials.create',
    summary: 'Create a hub credential. Its token is in this response, and nowhere else',
    body: credentialRequestSchema,
    response: newCredentialSchema,
  }),
  revokeCredential: defineRoute({
    method: 'DELETE',
    path: '/api/credentials/:id',
    access: 'admin',
    action: 'credentials.revoke',
    summary: 'Revoke a hub credential',
    response: credentialSchema,
  }),
};
