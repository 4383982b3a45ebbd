/** Generates docs/api.md from the hub's OpenAPI document. After a change, run `npx vitest run test/docs -u`. */
import { expect, it } from 'vitest';
import { startTestHub } from '../lab/hub.ts';
import { sendRequestExpectingOk } from '../lab/request.ts';
import { formatPage, formatTable } from './markdown.ts';

function buildRouteRow(method, path, operation) {
  const queryParameters = (operation.parameters ?? [])
    .filter((parameter) => parameter.in === 'query')
    .map(({ name }) => `\`${name}\``);
  return [`\`${method.toUpperCase()} ${path}\``, operation['x-access'], operation.summary, queryParameters.join(', ')];
}

it('has every route in docs/api.md', async () => {
  const hub = await startTestHub();
  const { paths } = await sendRequestExpectingOk(`${hub.url}/openapi.json`).finally(hub.stop);
  const rows = [];
  for (const path of Object.keys(paths).sort()) {
    for (const [method, operation] of Object.entries(paths[path])) rows.push(buildRouteRow(method, path, operation));
  }
  const page = formatPage(
    '# HTTP API',
    '`GET /openapi.json` describes these routes with their schemas, and [`fleetgate/client`](client.md) calls them.\n' +
      'The [broker](federation.md), the [proxy](grants-and-proxy.md) and [MCP](mcp.md) have their own pages.',
    [
      '- Send `Authorization: Bearer <token>`. An admin may do all that an auditor may.',
      '- An error is `{code, reason, message}`. Branch on `code` or on [`reason`](client.md#errors), since messages can change.',
      '- The review and the proxy send a Kubernetes `Status`, with the reason in `details.causes[0].reason`.',
      '- `X-Request-Id` finds the audit record.',
      '- A list is `{items, metadata: {continue}}`. Send `continue` back until there is none.',
      '- PUT gives 201 or 200. With a `resourceVersion` that is stale, it gives 409. Status never changes that version.',
      '- On AWS, a sync run that would outlast the gateway gives 202 and a `statusUrl`, which gives 202 until the run ends.',
    ].join('\n'),
    formatTable(['Route', 'For', 'Does', 'Query'], rows),
  );
  await expect(page).toMatchFileSnapshot('../../docs/api.md');
});
