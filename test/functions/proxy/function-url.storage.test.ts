import { once } from 'node:events';
import { json, text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { createFunctionUrlHandler } from '../../../functions/proxy/function-url.ts';
import { awslambda, invokeFunctionUrl } from './lambda-runtime.ts';
import { PODS_PATH, startProxyLab } from './proxy-lab.ts';

let lab;
let token;
let handler;
const invokeProxy = (url, options = {}) => invokeFunctionUrl(handler, url, { token, ...options });

beforeAll(async () => {
  vi.stubGlobal('awslambda', awslambda);
  lab = await startProxyLab();
  ({ token } = await lab.addViewer('alice'));
  handler = createFunctionUrlHandler(lab.createDependencies());
});
afterAll(() => lab.stop());

test('a binary body and a percent-encoded URL are forwarded unchanged', async () => {
  const body = Buffer.from([0x6b, 0x38, 0x73, 0, 0xff]);
  const forwarded = await json(invokeProxy(`${PODS_PATH}/a%3Ab?x=a%20b+c`, { method: 'PUT', body }).stream);
  expect(forwarded).toMatchObject({
    method: 'PUT',
    url: '/api/v1/namespaces/payments/pods/a%3Ab?x=a%20b+c',
    body: body.toString('latin1'),
    headers: { 'impersonate-uid': ['corp:alice'] },
  });
});

test.each([{}, { 'content-length': 123 }])('a 304 with the headers %j has its status and no body', async (headers) => {
  lab.stubNextResponse((_, response) => response.writeHead(304, headers).end());
  const { metadata, stream, invocation } = invokeProxy(PODS_PATH);
  expect(await text(stream)).toBe('');
  await invocation;
  expect((await metadata).statusCode).toBe(304);
});

test('a watch streams, times out before the function does, and ends when its grant is revoked', async () => {
  const { token, revokeGrant } = await lab.addViewer('bob');
  const { stream, invocation } = invokeProxy(`${PODS_PATH}?watch=true&timeoutSeconds=3600`, { token });
  expect(JSON.parse(await once(stream, 'data')).url).toMatch(/\?watch=true&timeoutSeconds=60$/);
  await revokeGrant();
  await invocation;
  expect(stream.writableEnded).toBe(true);
});

test('a response that the cluster truncates fails the invocation', async () => {
  lab.stubNextResponse((incoming, response) => response.write('{"items":[', () => incoming.socket.end()));
  await expect(invokeProxy(PODS_PATH).invocation).rejects.toThrow('the response was truncated');
});

test.each(['exec', 'attach', 'portforward'])('%s gets a Status that says what to deploy', async (subresource) => {
  const { metadata, stream } = invokeProxy(`${PODS_PATH}/web/${subresource}`, { method: 'POST' });
  expect(await json(stream)).toMatchObject({ kind: 'Status', code: 501, message: expect.stringMatching(/container/) });
  expect((await metadata).statusCode).toBe(501);
});
