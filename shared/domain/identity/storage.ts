import type { KindStorage } from '../resources/kind.ts';
import type { Issuer } from './schema.ts';

export const ISSUER_STORAGE: KindStorage<Issuer> = { kind: 'Issuer', keyClass: 'spec' };
