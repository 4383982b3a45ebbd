import * as z from 'zod';
import { secretAccessQuerySchema, secretAccessResultSchema } from '../domain/federation/access-check-schema.ts';
import { buildListSchema } from '../domain/resources/results.ts';
import { secretRefSchema } from '../domain/secret-stores/providers/fields.ts';
import { credentialValueSchema, publicStoreCredentialSchema } from '../domain/secret-stores/schema.ts';
import { defineRoute } from './route.ts';

export const FEDERATION_ROUTES = {
  listStoreCredentials: defineRoute({
    method: 'GET',
    path: '/api/store-credentials',
    access: 'auditor',
    action: 'store-credentials.list',
    summary: "List the stores' credentials, without their values",
    response: buildListSchema(publicStoreCredentialSchema),
  }),
  setStoreCredential: defineRoute({
    method: 'PUT',
    path: '/api/store-credentials/:name/:key',
    access: 'admin',
    action: 'store-credentials.put',
    summary: "Encrypt and store the value that a store's secretRef names",
    body: credentialValueSchema,
    response: publicStoreCredentialSchema,
  }),
  deleteStoreCredential: defineRoute({
    method: 'DELETE',
    path: '/api/store-credentials/:name/:key',
    access: 'admin',
    action: 'store-credentials.delete',
    summary: "Delete a store's credential",
    response: secretRefSchema,
  }),
  checkSecretAccess: defineRoute({
    method: 'POST',
    path: '/api/federation/check',
    access: 'auditor',
    action: 'federation.check',
    summary: 'Say whether an identity may read a key, and by which rule, without reading it',
    body: secretAccessQuerySchema,
    response: secretAccessResultSchema,
  }),
  // The broker serves this route. It takes a ticket in place of a token.
  checkStore: defineRoute({
    method: 'POST',
    path: '/secretstore/:store/check',
    access: 'public',
    action: 'store.check',
    summary: "Try a store's connection and login",
    response: z.object({ status: z.literal('ok') }),
  }),
  createCheckTicket: defineRoute({
    method: 'POST',
    path: '/api/federation/tickets',
    access: 'admin',
    action: 'federation.ticket',
    summary: "Get a ticket with which POST /secretstore/{store}/check tries a store's login, for five minutes",
    response: z.object({ ticket: z.string() }),
  }),
};
