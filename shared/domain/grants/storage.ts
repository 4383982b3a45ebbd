import type { KindStorage, Stored } from '../resources/kind.ts';
import type { Grant } from './schema.ts';

/** Admission sets these fields. */
export interface GrantServerFields {
  /** A cluster that is deleted and registered again has a new uid, and so inherits no grant. */
  clusterUid: string;
  /** When the spec last changed, in milliseconds since the epoch. */
  changedAt: number;
}

export type StoredGrant = Stored<Grant, GrantServerFields>;

export const GRANT_STORAGE: KindStorage<Grant, GrantServerFields> = {
  kind: 'Grant',
  keyClass: 'spec',
  serverFieldCodec: {
    encode: ({ clusterUid, changedAt }) => ({ clusterUid, changedAt: String(changedAt) }),
    decode: ({ clusterUid = '', changedAt = '0' }) => ({ clusterUid, changedAt: Number(changedAt) }),
  },
};
