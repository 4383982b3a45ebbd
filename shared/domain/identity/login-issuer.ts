import * as z from 'zod';

/** The public description of an issuer that people sign in with. It contains no secret. */
export const loginIssuerSchema = z.object({
  name: z.string(),
  issuerURL: z.string(),
  clientID: z.string(),
  scopes: z.array(z.string()),
  tokenType: z.enum(['id', 'access']).describe('Which token of a sign-in goes to the hub'),
  audiences: z.array(z.string()).describe('These open the hub, so a client must never send such a token to a cluster'),
  caBundle: z.string().optional().describe('PEM'),
});

export type LoginIssuer = z.output<typeof loginIssuerSchema>;
