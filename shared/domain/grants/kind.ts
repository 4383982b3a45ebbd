import { API_VERSION } from '../resources/fields.ts';
import type { Kind } from '../resources/kind.ts';
import { type Grant, grantSchema, grantStatusSchema } from './schema.ts';
import { GRANT_STORAGE, type GrantServerFields } from './storage.ts';

export const grantKind: Kind<Grant, GrantServerFields> = {
  ...GRANT_STORAGE,
  apiVersion: API_VERSION,
  plural: 'grants',
  schema: grantSchema,
  statusSchema: grantStatusSchema,
};
