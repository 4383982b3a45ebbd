import { mergeFindings } from '../../../shared/domain/doctor/merge-findings.ts';
import type { Finding } from '../../../shared/domain/doctor/schema.ts';
import type { ReviewUser } from '../../../shared/domain/reviews/response-schema.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import type { OutputFormat } from '../flags/flags.ts';
import { formatTruncatedList } from '../output/format.ts';
import { printData, printLine } from '../output/output.ts';
import { checkOwnAccess, explainExclusions } from './access.ts';
import { checkHub, checkLogin, toErrorFinding } from './connection.ts';
import { checkClusters, checkIssuers } from './fleet.ts';
import { checkStores } from './stores.ts';

const MAX_LISTED_NAMES = 8;
const LEVEL_WIDTH = 9;
const AREA_WIDTH = 10;

const NO_EXCLUSION_FINDING: Finding = {
  level: 'ok',
  message: 'found no prefix mismatch, and no authorizer that the hub cannot see',
};

interface DoctorFlags {
  cluster?: string;
  issuer?: string;
  user?: string;
  group?: string[];
  output: OutputFormat;
}

interface CheckResult {
  area: string;
  findings: Finding[];
}

export async function runDoctor(flags: DoctorFlags): Promise<void> {
  const allFindings: (Finding & { area: string })[] = [];
  for await (const { area, findings } of runChecks(flags)) {
    for (const finding of mergeFindings(findings)) {
      allFindings.push({ area, ...finding });
      if (flags.output === 'table') printFinding(area, finding);
    }
  }
  if (flags.output !== 'table') await printData(allFindings, flags.output);
  if (allFindings.some(({ level }) => level === 'problem')) process.exitCode = 1;
}

/** Stops after a failed check of the hub or the login, because all later checks depend on those two. */
async function* runChecks(flags: DoctorFlags): AsyncGenerator<CheckResult> {
  const otherUser = parseOtherUser(flags);

  const { findings: hubFindings, target } = await checkHub();
  yield { area: 'hub', findings: hubFindings };
  if (!target) return;

  const { findings: loginFindings, hub, identity } = await checkLogin(target);
  yield { area: 'login', findings: loginFindings };
  if (!hub || !identity) return;

  if (identity.role !== 'none') {
    yield runCheck('issuers', () => checkIssuers(hub));
    yield runCheck('clusters', () => checkClusters(hub));
    yield runCheck('stores', () => checkStores(hub, identity));
  }
  yield runCheck('access', async () => {
    const findings = otherUser
      ? await explainExclusions(hub, { person: otherUser, clusterName: flags.cluster })
      : await checkOwnAccess(hub, identity, flags.cluster);
    return findings.length > 0 ? findings : [NO_EXCLUSION_FINDING];
  });
}

/** Reports an error that `collectFindings` throws as a finding, so that the remaining checks still run. */
async function runCheck(area: string, collectFindings: () => Promise<Finding[]>): Promise<CheckResult> {
  const findings = await collectFindings().catch((error) => [toErrorFinding(error)]);
  return { area, findings };
}

function parseOtherUser({ issuer, user, group }: DoctorFlags): ReviewUser | undefined {
  if (issuer && user) return { issuer, username: user, groups: group ?? [] };
  if (issuer || user || group) throw new FleetgateError('Invalid', 'name someone else with both --issuer and --user');
  return undefined;
}

function printFinding(area: string, { level, message, advice, names = [] }: Finding): void {
  const namesSuffix = names.length > 0 ? ` [${formatTruncatedList(names, MAX_LISTED_NAMES)}]` : '';
  printLine(level.padEnd(LEVEL_WIDTH) + area.padEnd(AREA_WIDTH) + message + namesSuffix);
  if (advice) printLine(' '.repeat(LEVEL_WIDTH + AREA_WIDTH) + advice);
}
