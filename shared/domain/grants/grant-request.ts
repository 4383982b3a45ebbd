import { computeDigest } from '../../platform/hashing/digest.ts';
import { parseSchema } from '../../platform/validation/validate.ts';
import { resolveExpiry } from '../resources/lifetime.ts';
import { grantKind } from './kind.ts';
import type { Grant, GrantRequest } from './schema.ts';

const MAX_SUBJECT_LENGTH_IN_NAME = 40;
const NAME_HASH_BYTES = 5;

/** Converts the body of `POST /api/grants` to a valid Grant. */
export function buildGrantManifest({ name, for: duration, ...spec }: GrantRequest, now: number): Grant {
  const { apiVersion, kind, schema } = grantKind;
  const expiresAt = resolveExpiry({ expiresAt: spec.expiresAt, for: duration }, now);
  const metadata = { name: name ?? buildDefaultName(spec) };
  return parseSchema(schema, { apiVersion, kind, metadata, spec: { ...spec, expiresAt } });
}

/** The name is readable, and ends in a hash because two subjects can have the same readable part. */
function buildDefaultName({ subject: { issuer, user, group }, cluster, tier, namespace }: Grant['spec']): string {
  const subjectName = (user ?? group ?? '').replace(/@.*/, '').toLowerCase().slice(0, MAX_SUBJECT_LENGTH_IN_NAME);
  const digest = computeDigest([issuer, user, group, cluster, tier, namespace]);
  const hash = Buffer.from(digest, 'base64url').toString('hex', 0, NAME_HASH_BYTES);
  return [subjectName, cluster, tier, namespace, hash]
    .join('-')
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-/, '');
}
