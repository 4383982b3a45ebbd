import { expect, test } from 'vitest';
import { createEdgeHandler } from '../../../../shared/platform/lambda/cloudfront.ts';
import { EDGE_SETTINGS_HEADER } from '../../../../shared/platform/lambda/edge-settings.ts';
import { buildCloudFrontEvent } from '../../../e2e/aws/harness/events.ts';

function buildSettingsHeaders(table) {
  return { [EDGE_SETTINGS_HEADER]: JSON.stringify({ table, url: 'https://edge.example.com' }) };
}

function createEchoHandler({ table }) {
  return async (request) => Response.json({ table, url: request.url, body: await request.text() });
}

test("reads its settings from the origin's header on each event, and ignores a viewer's header", async () => {
  const handleEvent = createEdgeHandler(createEchoHandler);
  const viewerRequest = { method: 'POST', url: '/apis?a=%20', headers: buildSettingsHeaders('forged'), body: 'é' };
  for (const table of ['first', 'second']) {
    const { body } = await handleEvent(buildCloudFrontEvent(viewerRequest, buildSettingsHeaders(table)));
    expect(JSON.parse(body)).toEqual({ table, url: 'https://edge.example.com/apis?a=%20', body: 'é' });
  }
});

test('forwards the request to the origin for a response over 1 MB, a fault, or a truncated request body', async () => {
  const event = buildCloudFrontEvent({ method: 'POST', url: '/apis' }, buildSettingsHeaders('hub'));
  const { request } = event.Records[0].cf;
  function handleEventWithResponse(body, status) {
    const handleRequest = () => new Response(body, { status });
    return createEdgeHandler(() => handleRequest)(event);
  }

  expect(await handleEventWithResponse('x'.repeat(900_000), 201)).toMatchObject({ status: '201' });
  expect(await handleEventWithResponse('"'.repeat(600_000), 201)).toBe(request);
  expect(await handleEventWithResponse('', 503)).toBe(request);
  request.body.inputTruncated = true;
  expect(await handleEventWithResponse('', 201)).toBe(request);
});
