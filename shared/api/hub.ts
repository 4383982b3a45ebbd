/** The routes about the hub itself. */
import * as z from 'zod';
import { loginIssuerSchema } from '../domain/identity/login-issuer.ts';
import { defineRoute } from './route.ts';

const identitySchema = z.object({
  issuer: z.string(),
  username: z.string(),
  groups: z.array(z.string()),
  onlyCluster: z.string().optional().describe('Set for a hub credential that is valid for one cluster alone'),
  role: z.enum(['admin', 'auditor', 'none']),
});

/** A caller of the admin API, and their role. */
export type Identity = z.output<typeof identitySchema>;

export const HUB_ROUTES = {
  getHealth: defineRoute({
    method: 'GET',
    path: '/healthz',
    access: 'public',
    action: 'health',
    summary: 'Whether the hub is running',
    response: z.object({ status: z.literal('ok') }),
  }),
  getOpenApi: defineRoute({
    method: 'GET',
    path: '/openapi.json',
    access: 'public',
    action: 'openapi',
    summary: 'This description',
    response: z.looseObject({ openapi: z.string() }).describe('An OpenAPI 3.1 document'),
  }),
  getIdentity: defineRoute({
    method: 'GET',
    path: '/api/whoami',
    access: 'signed-in',
    action: 'whoami',
    summary: "The caller's identity and role",
    response: identitySchema,
  }),
  listLoginIssuers: defineRoute({
    method: 'GET',
    path: '/api/login',
    access: 'public',
    action: 'login',
    summary: 'The issuers that people sign in with',
    response: z.object({ issuers: z.array(loginIssuerSchema) }),
  }),
  getConsolePage: defineRoute({
    method: 'GET',
    path: '/',
    access: 'public',
    action: 'console',
    summary: 'The web console',
    response: z.string(),
    responseType: 'text/html',
  }),
  getConsoleAsset: defineRoute({
    method: 'GET',
    path: '/assets/:file',
    access: 'public',
    action: 'console.asset',
    summary: "One of the console's scripts, styles and images",
    response: z.string(),
    responseType: '*/*',
  }),
};
