import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import type { SecretAccessResult } from '../../api/federation.ts';
import { connectHub } from '../../login/hub-connection.ts';
import type { OutputFormat } from '../flags/flags.ts';
import { parseKeyValue } from '../flags/key-value.ts';
import { printData, printLine } from '../output/output.ts';

interface CheckFlags {
  issuer: string;
  serviceAccount?: string;
  subject?: string;
  claim?: string[];
  store: string;
  key: string;
  output: OutputFormat;
}

export async function checkAccess({ subject, claim = [], output, ...query }: CheckFlags): Promise<void> {
  if (!query.serviceAccount && !subject && claim.length === 0) {
    throw new FleetgateError('Invalid', 'name the identity with --service-account, or with --subject and --claim');
  }
  const claims = parseClaims(subject, claim);
  const hub = await connectHub();
  const result = await hub.checkSecretAccess({ ...query, claims });

  if (output === 'table') printLine(describeResult(result));
  else await printData(result, output);
  if (!result.allowed) process.exitCode = 1;
}

/** Builds the claims from `--subject` and `--claim`. A claim that is repeated becomes an array. */
function parseClaims(subject: string | undefined, flagValues: string[]): Record<string, string | string[]> {
  const claims = new Map<string, string | string[]>();
  if (subject) claims.set('sub', subject);
  for (const text of flagValues) {
    const { key, value } = parseKeyValue('--claim', text);
    const previousValue = claims.get(key);
    claims.set(key, previousValue === undefined ? value : [previousValue, value].flat());
  }
  return Object.fromEntries(claims);
}

function describeResult(result: SecretAccessResult): string {
  if (!result.allowed) return `denied: ${result.message}`;
  const { policy, rule, pattern, requireClientCertificate } = result;
  const condition = requireClientCertificate ? ', with a client certificate' : '';
  return `allowed by FederationAuthorization ${policy}, allow[${rule}], pattern ${pattern}${condition}`;
}
