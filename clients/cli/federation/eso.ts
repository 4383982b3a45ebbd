/** `fleetgate federation eso`, which prints the manifests for External Secrets Operator (ESO). */
import { readFile } from 'node:fs/promises';
import { dump } from 'js-yaml';
import * as z from 'zod';
import { parseServiceAccount } from '../../../shared/domain/federation/workload.ts';
import { dnsLabelSchema, dnsNameSchema, outboundUrlSchema } from '../../../shared/domain/resources/fields.ts';
import { credentialKeySchema } from '../../../shared/domain/secret-stores/providers/fields.ts';
import { assertCanonicalKey } from '../../../shared/domain/secret-stores/secret-key.ts';
import { decodeText } from '../../../shared/platform/documents/decode-text.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import { computeDigest } from '../../../shared/platform/hashing/digest.ts';
import { toCaBundlePem } from '../../../shared/platform/outbound/ca-bundle.ts';
import { isLoopbackUrl } from '../../../shared/platform/outbound/url-policy.ts';
import { parseSchema } from '../../../shared/platform/validation/validate.ts';
import { findHub } from '../../login/hub-connection.ts';
import { printProgress } from '../output/output.ts';
import { buildExternalSecret, buildWebhookStore, type ExternalSecretOptions } from './eso-store.ts';
import { buildTokenRefreshManifests } from './eso-token.ts';

/** This is Kubernetes' limit for the name of a CronJob. */
const MAX_NAME_LENGTH = 52;
const HASH_SUFFIX_LENGTH = 8;

interface EsoFlags {
  serviceAccount: string;
  store: string;
  key: string;
  property?: string[];
  whole?: string;
  name?: string;
  url?: string;
  ca?: string;
  audience: string;
  image: string;
}

/** The keys are flag names, so that a validation error names the flag. */
const esoFlagsSchema = z.object({
  '--service-account': z.object({ namespace: dnsLabelSchema, name: dnsNameSchema }, 'must be namespace/name'),
  '--store': dnsNameSchema,
  '--name': dnsNameSchema.optional(),
  '--whole': credentialKeySchema.optional(),
  '--url': outboundUrlSchema,
});

export async function printEsoManifests(flags: EsoFlags): Promise<void> {
  const target = flags.url ? { url: flags.url, ca: undefined } : await findHub();
  const { '--service-account': account } = parseSchema(esoFlagsSchema, {
    '--service-account': parseServiceAccount(flags.serviceAccount) ?? null,
    '--store': flags.store,
    '--name': flags.name,
    '--whole': flags.whole,
    '--url': target.url,
  });
  const hubUrl = new URL(target.url);
  const ca = flags.ca ? decodeText(await readFile(flags.ca)) : target.ca;
  const tokenSecretName = toObjectName(`${account.name}-fleetgate-token`);
  const storeOptions = {
    namespace: account.namespace,
    name: toObjectName(`${flags.store}-${account.name}`),
    hubUrl: hubUrl.href.replace(/\/+$/, ''),
    ca: ca && toCaBundlePem(ca),
    exposedStoreName: flags.store,
    tokenSecretName,
  };
  const manifests = [
    ...buildTokenRefreshManifests({ account, name: tokenSecretName, audience: flags.audience, image: flags.image }),
    buildWebhookStore(storeOptions),
    buildExternalSecret(storeOptions, parseSecretFlags(flags)),
  ];

  process.stdout.write(manifests.map((manifest) => dump(manifest, { lineWidth: -1, noRefs: true })).join('---\n'));
  if (isLoopbackUrl(hubUrl)) printProgress(`A pod cannot reach ${target.url}; give the hub's address as --url.`);
  printProgress('Once this is applied, the first token comes within 15 minutes, or at once with:');
  printProgress(
    `  kubectl -n ${account.namespace} create job --from=cronjob/${tokenSecretName} ${tokenSecretName}-first`,
  );
}

function parseSecretFlags({ key, name = toObjectName(key), property = [], whole }: EsoFlags): ExternalSecretOptions {
  assertCanonicalKey(key);
  const entries: ExternalSecretOptions['entries'] = property.map((path) => ({
    secretKey: toSecretKey(path),
    property: path,
  }));
  if (whole) entries.push({ secretKey: whole });

  const secretKeys = new Set(entries.map(({ secretKey }) => secretKey));
  if (secretKeys.size < entries.length) {
    throw new FleetgateError('Invalid', 'two of --property and --whole would have the same name in the Secret');
  }
  return { name, key, entries };
}

/** Converts a property path to a valid key of a Kubernetes Secret. */
function toSecretKey(propertyPath: string): string {
  return propertyPath.replaceAll('\\', '').replace(/[^\w.-]/g, '_');
}

/** Converts `text` to a valid object name. A name that is truncated ends in a hash of `text`, to keep it distinct. */
function toObjectName(text: string): string {
  const slug = text
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-|-$/g, '');
  if (slug && slug.length <= MAX_NAME_LENGTH) return slug;
  const hexDigest = Buffer.from(computeDigest(text), 'base64url').toString('hex');
  return slug.slice(0, MAX_NAME_LENGTH - HASH_SUFFIX_LENGTH) + hexDigest.slice(0, HASH_SUFFIX_LENGTH);
}
