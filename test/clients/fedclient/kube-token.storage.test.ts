import { expect, onTestFinished, test, vi } from 'vitest';
import { createFedclient, FedclientError, kubeToken } from '../../../clients/fedclient/index.ts';
import { createCa } from '../../lab/certificates.ts';
import { writeKubeconfig } from '../../lab/kubectl.ts';
import { startServer } from '../../lab/servers.ts';

test('renews the token before the expiry that the API server returned, and when the broker rejects it', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const authority = await createCa();

  let mintedCount = 0;
  const apiServer = await startServer(
    (_, response) => {
      mintedCount += 1;
      const status = {
        token: `token-${mintedCount}`,
        expirationTimestamp: new Date(Date.now() + 600_000).toISOString(),
      };
      response.writeHead(201).end(JSON.stringify({ status }));
    },
    await authority.issueServer(),
  );
  onTestFinished(apiServer.stop);

  // The broker returns the request's token as the secret.
  let rejectedToken = '';
  const broker = await startServer((request, response) => {
    const token = request.headers['x-workload-token'];
    response.writeHead(token === rejectedToken ? 401 : 200);
    response.end(JSON.stringify({ value: token, message: `rejected ${token}` }));
  });
  onTestFinished(broker.stop);

  const kubeconfig = writeKubeconfig({ server: apiServer.url, ca: authority.cert, token: 'bootstrap' });
  const token = kubeToken({ serviceAccount: 'a/b', kubeconfig, ttlSeconds: 86_400 });
  const client = createFedclient({ server: broker.url, token });
  const fetchSentToken = async () => String(await client.fetchSecret({ store: 's', key: 'k' }));

  expect(await fetchSentToken()).toBe('token-1');
  expect(await fetchSentToken()).toBe('token-1');
  vi.advanceTimersByTime(500_000);
  expect(await fetchSentToken()).toBe('token-2');

  rejectedToken = 'token-2';
  const expectedError = new FedclientError('the broker answered 401: rejected [token]', { status: 401 });
  await expect(fetchSentToken()).rejects.toEqual(expectedError);
  expect(await fetchSentToken()).toBe('token-3');
});
