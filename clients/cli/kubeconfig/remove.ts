import { mapEntryKinds } from '../../desktop/kubeconfig/kubeconfig.ts';
import { updateKubeconfig } from '../../desktop/kubeconfig/update.ts';
import { findHub } from '../../login/hub-connection.ts';
import { normalizeHubUrl } from '../../login/saved-login.ts';

/** Removes the kubeconfig entries of a hub. It sends no request, because the hub may have been deleted. */
export async function removeHubEntries(hubUrl: string | undefined, flags: { kubeconfig?: string }): Promise<void> {
  const url = hubUrl ? normalizeHubUrl(hubUrl) : (await findHub()).url;
  const buildEmptyEntries = () => ({ entries: mapEntryKinds(() => new Map()) });
  const { before, changes } = await updateKubeconfig(url, buildEmptyEntries, flags);
  const contextCount = changes.entries.context.size;
  console.log(
    `Removed ${contextCount} ${contextCount === 1 ? 'context' : 'contexts'} of ${url} from ${before.source}.`,
  );
}
