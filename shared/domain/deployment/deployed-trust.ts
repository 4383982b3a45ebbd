import type { IssuerManifest } from '../identity/schema.ts';
import type { Subject } from '../identity/subject.ts';

/** Whom a deployment trusts: the `trust` setting of admin. */
export interface DeployedTrust {
  issuer: IssuerManifest;
  admins: Subject[];
  auditors: Subject[];
}
