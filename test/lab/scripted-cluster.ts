import type { IncomingMessage, ServerResponse } from 'node:http';
import { createCa } from './certificates.ts';
import type { KubernetesObject } from './kubernetes-api.ts';
import { startServer } from './servers.ts';

/** A fault returns true if it has handled the request itself. */
type FaultHandler = (url: URL, response: ServerResponse) => unknown;

const FIXED_RESPONSES = {
  version: { gitVersion: 'v1.34.0' },
  selfsubjectreviews: {
    status: { userInfo: { username: 'system:serviceaccount:fleetgate-system:fleetgate-scanner' } },
  },
  selfsubjectaccessreviews: { status: { allowed: true } },
};

/** A fake API server for a scanner's requests. Use it for states and faults that are hard or slow to get from a real one. */
export async function startScriptedCluster(objects: KubernetesObject[] = [], pageSize = 500) {
  const authority = await createCa();
  const script: { objects: KubernetesObject[]; fault?: FaultHandler } = { objects };

  function buildListPage(plural: string, start: number) {
    const matchingObjects = script.objects.filter(({ kind }) => `${kind.toLowerCase()}s` === plural);
    const end = start + pageSize;
    return {
      metadata: { continue: end < matchingObjects.length ? String(end) : undefined },
      items: matchingObjects.slice(start, end),
    };
  }

  function handleRequest(request: IncomingMessage, response: ServerResponse): void {
    const url = new URL(request.url ?? '', 'https://cluster');
    if (script.fault?.(url, response)) return;
    const lastSegment = url.pathname.split('/').at(-1) as string;
    const body = FIXED_RESPONSES[lastSegment] ?? buildListPage(lastSegment, Number(url.searchParams.get('continue')));
    response.setHeader('content-type', 'application/json').end(JSON.stringify(body));
  }

  const { url, stop } = await startServer(handleRequest, await authority.issueServer());
  return Object.assign(script, {
    url,
    stop,
    /** The body of PUT /api/clusters/<id>/tokens. */
    tokens: { server: url, ca: authority.cert, scannerToken: 'scanner-token' },
  });
}
