import type { Finding } from '../../../shared/domain/doctor/schema.ts';
import { getQualifiedName } from '../../../shared/domain/resources/kind.ts';
import type { Client, Identity } from '../../api/index.ts';

/**
 * Reports the errors in the status of the federation resources.
 * For an admin, it also checks that the broker can log in to each exposed store.
 */
export async function checkStores(hub: Client, { role }: Identity): Promise<Finding[]> {
  const resourceLists = await Promise.all([
    hub.federationServers(),
    hub.secretStores(),
    hub.federationAuthorizations(),
  ]);
  const resources = resourceLists.flat();
  if (resources.length === 0) return [{ level: 'ok', message: 'secret federation is not in use' }];

  const findings: Finding[] = [];
  for (const { kind, metadata, status } of resources) {
    for (const message of status.problems) {
      findings.push({ level: 'problem', message, names: [`${kind} ${getQualifiedName(metadata)}`] });
    }
  }
  const storeChecks = role === 'admin' ? await hub.checkStores() : [];
  for (const { store, problem: errorMessage } of storeChecks) {
    findings.push({
      level: errorMessage ? 'problem' : 'ok',
      message: errorMessage ?? 'the broker reaches the store',
      names: [store],
    });
  }
  return findings.length > 0 ? findings : [{ level: 'ok', message: 'no reference dangles; no store was contacted' }];
}
