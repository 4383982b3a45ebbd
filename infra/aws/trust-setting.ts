import type { Stack } from 'aws-cdk-lib';
import type { DeployedTrust } from '../../shared/domain/deployment/deployed-trust.ts';
import type { Subject } from '../../shared/domain/identity/subject.ts';
import { API_VERSION } from '../../shared/domain/resources/fields.ts';
import type { FleetgateProps, SubjectProps } from './props.ts';

/** Lambda allows 4,096 bytes of environment variables in total. The other settings need the remainder. */
const MAX_TRUST_SETTING_BYTES = 3300;

/** Returns the admin function's `trust` setting: the issuer, admins and auditors as JSON. */
export function buildTrustSetting(stack: Stack, { issuer, admins, auditors = [] }: FleetgateProps): string {
  const { name, ...spec } = issuer;
  const trust: DeployedTrust = {
    issuer: { apiVersion: API_VERSION, kind: 'Issuer', metadata: { name }, spec },
    admins: admins.map((admin) => toSubject(admin, name)),
    auditors: auditors.map((auditor) => toSubject(auditor, name)),
  };
  const byteCount = Buffer.byteLength(JSON.stringify(trust));
  if (byteCount > MAX_TRUST_SETTING_BYTES) {
    throw new Error(
      `issuer, admins and auditors take ${byteCount} bytes, and the limit in Lambda's environment is ` +
        `${MAX_TRUST_SETTING_BYTES}. ` +
        'Name groups instead of users, give only the root in issuer.caBundle, or use issuer.jwksURL instead of jwks',
    );
  }
  return stack.toJsonString(trust);
}

function toSubject(subject: SubjectProps, defaultIssuer: string): Subject {
  const { issuer = defaultIssuer, user, group = '' } = subject;
  return user === undefined ? { issuer, kind: 'Group', name: group } : { issuer, kind: 'User', name: user };
}
