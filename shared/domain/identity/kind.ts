import { API_VERSION } from '../resources/fields.ts';
import type { Kind } from '../resources/kind.ts';
import { type Issuer, issuerSchema } from './schema.ts';
import { ISSUER_STORAGE } from './storage.ts';

export const issuerKind: Kind<Issuer> = {
  ...ISSUER_STORAGE,
  apiVersion: API_VERSION,
  plural: 'issuers',
  schema: issuerSchema,
};
