import type { Finding } from '../../../shared/domain/doctor/schema.ts';
import { getErrorMessage, hasCode } from '../../../shared/platform/errors/fleetgate-error.ts';
import type { Client, Identity } from '../../api/index.ts';
import { connectHub, findHub, type HubTarget } from '../../login/hub-connection.ts';
import { validateTokenSize } from '../../login/session.ts';
import { fetchIdentity } from '../review/whoami.ts';

const HUB_CHECK_TIMEOUT_MS = 15_000;

export function toErrorFinding(error: unknown, advice?: string): Finding {
  return { level: 'problem', message: getErrorMessage(error), advice };
}

/** Checks that the hub responds. The result has a `target` only if it does. */
export async function checkHub(): Promise<{ findings: Finding[]; target?: HubTarget }> {
  try {
    const target = await findHub();
    const hub = await connectHub({ ...target, timeoutMs: HUB_CHECK_TIMEOUT_MS });
    // This request also makes the hub read its table. A listener that serves only reviews has no such route.
    await hub.loginIssuers().catch((error) => {
      if (!hasCode(error, 'NotFound')) throw error;
    });
    return { target, findings: [{ level: 'ok', message: `${target.url} answers` }] };
  } catch (error) {
    const advice = 'Check the address, and that the hub is running. FLEETGATE_CA names the file of a private CA.';
    return { findings: [toErrorFinding(error, advice)] };
  }
}

/** Checks that the hub accepts the caller's token. The result has `hub` and `identity` only if it does. */
export async function checkLogin(
  target: HubTarget,
): Promise<{ findings: Finding[]; hub?: Client; identity?: Identity }> {
  const findings: Finding[] = [];
  try {
    const token = typeof target.token === 'function' ? await target.token() : target.token;
    const sizeWarning = token && validateTokenSize(token);
    if (sizeWarning) findings.push({ level: 'warning', message: sizeWarning });

    const hub = await connectHub(target);
    const identity = await fetchIdentity(hub);
    findings.push(toIdentityFinding(identity));
    return { findings, hub, identity };
  } catch (error) {
    const advice = process.env.FLEETGATE_TOKEN ? 'The token is the one in FLEETGATE_TOKEN.' : 'Run `fleetgate login`.';
    findings.push(toErrorFinding(error, hasCode(error, 'Unauthorized') ? advice : undefined));
    return { findings };
  }
}

function toIdentityFinding({ username, issuer, groups, role }: Identity): Finding {
  const roleSuffix = role === 'none' ? '' : `, an ${role}`;
  return {
    level: 'ok',
    message: `you are ${username} of issuer ${issuer}${roleSuffix}`,
    names: groups.filter((group) => group !== 'system:authenticated'),
  };
}
