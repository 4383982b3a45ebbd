import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import packageJson from '../../../package.json' with { type: 'json' };
import { startFederatedHub } from '../../functions/broker/federated-hub.ts';
import { createCa } from '../../lab/certificates.ts';
import { writeKubeconfig } from '../../lab/kubectl.ts';
import { runProcess, startProcess } from '../../lab/processes.ts';
import { startServer } from '../../lab/servers.ts';
import { createTempDirectory, createTempFile } from '../../lab/temp-files.ts';
import { copyStandaloneFedclient } from './fedclient.ts';

let hub;
let fedclientPath;
let tokenPath;
let defaultArgs;

beforeAll(async () => {
  hub = await startFederatedHub(['db/*']);
  await hub.files.put('db/creds', '{"password": "hunter2"}');
  fedclientPath = copyStandaloneFedclient();
  tokenPath = createTempFile('token', `${hub.token}\n`);
  defaultArgs = [fedclientPath, '--server', hub.url, '--store=files', '--key=db/creds', '--token-file', tokenPath];
});
afterAll(() => hub?.stop());

const runFedclient = (flags, env = {}) => runProcess(process.execPath, [...defaultArgs, ...flags], { env });
const createOutputPath = () => join(createTempDirectory(), 'secret');
const getMode = (path) => statSync(path).mode & 0o777;

/**
 * Starts a broker that handles each request with the next of `steps`, and repeats the last step. A step is 'reset',
 * 'hang', or a response body with an optional `status`.
 */
async function startScriptedBroker(steps, tlsOptions?) {
  let requestCount = 0;
  const server = await startServer((request, response) => {
    const step = steps[requestCount] ?? steps.at(-1);
    requestCount += 1;
    if (step === 'reset') request.socket.destroy();
    else if (step !== 'hang') response.writeHead(step.status ?? 200, { location: '/' }).end(JSON.stringify(step));
  }, tlsOptions);
  onTestFinished(server.stop);
  return { url: server.url, getRequestCount: () => requestCount };
}

describe('output', () => {
  const pem = '-----BEGIN KEY-----\r\nAAAA\n-----END KEY-----\n';

  test.each([
    {
      name: 'a nested PEM',
      stored: JSON.stringify({ tls: { key: pem } }),
      flags: ['--property=tls.key'],
      expected: pem,
    },
    { name: 'binary', stored: Buffer.from([0xff, 0, 0xfe, 10]) },
    { name: 'a byte-order mark', stored: '\ufeffé' },
    { name: 'an empty value', stored: '' },
  ])(
    '$name is byte-exact in a file and on standard output',
    async ({ name, stored, flags = [], expected = stored }) => {
      const key = `db/${name} +@?#%`;
      const path = createOutputPath();
      await hub.files.put(key, stored);
      const [stdoutResult, fileResult] = await Promise.all([
        runFedclient([...flags, '--key', key]),
        runFedclient([...flags, '--key', key, '--output', path]),
      ]);
      expect(stdoutResult.bytes).toEqual(Buffer.from(expected));
      expect(stdoutResult.stderr).toBe('');
      expect(readFileSync(path)).toEqual(Buffer.from(expected));
      expect(fileResult).toMatchObject({ stdout: '', stderr: '' });
      expect(getMode(path)).toBe(0o600);
    },
  );

  test('replaces a file by rename with the requested mode, and does not rewrite an unchanged one', async () => {
    const path = createOutputPath();
    writeFileSync(path, 'old', { mode: 0o666 });
    const originalInode = statSync(path).ino;

    await runFedclient(['--output', path, '--mode=0440']);
    const replacedInode = statSync(path).ino;
    expect(replacedInode).not.toBe(originalInode);

    await runFedclient(['--output', path, '--mode=0440']);
    expect(statSync(path).ino).toBe(replacedInode);
    expect(getMode(path)).toBe(0o440);
  });

  test('a write that exceeds the file size limit leaves the old file, and no temporary file', async () => {
    const path = createTempFile('secret', 'old');
    await hub.files.put('db/large', 'x'.repeat(100_000));
    const shellArgs = ['-c', 'ulimit -f 8; exec "$@"', 'sh', process.execPath, ...defaultArgs];
    const fedclient = startProcess('/bin/sh', [...shellArgs, '--key=db/large', '--output', path]);
    await fedclient.exited;
    expect(fedclient.child.signalCode).toBe('SIGXFSZ');
    expect(readFileSync(path, 'utf8')).toBe('old');
    expect(readdirSync(dirname(path))).toEqual(['secret']);
  });
});

test.each([
  [11, 'answered 401', () => ['--token-file', createTempFile('token', 'not-a-token')]],
  [13, 'answered 403', () => ['--key=billing/db']],
  [14, 'answered 404', () => ['--key=db/none']],
  [1, 'answered 422', () => ['--property=user']],
  [1, 'answered 400', () => ['--key=..']],
  [1, 'cannot read the token file', () => ['--token-file=/nonexistent']],
  [1, 'must contain one token', () => ['--token-file', createTempFile('token', `${hub.token}\nsecond`)]],
  [1, 'the variable UNSET_TOKEN is empty', () => ['--token-source=static', '--token-env=UNSET_TOKEN']],
  [1, "must be a variable's name", () => ['--token-env', hub.token]],
  [1, 'must follow a flag', () => [hub.token]],
  [1, '--interval must be a duration', () => ['--watch', '--interval=10']],
  [1, '--token-ttl must be a duration from 10m', () => ['--token-sa=a/b', '--token-ttl=1m']],
  [1, '--ca cannot be used', () => ['--ca', tokenPath]],
])('exits %i (%s) without retrying, printing the token or changing the output', async (code, message, getFlags) => {
  const path = createTempFile('secret', 'old');
  const result = await runFedclient([...getFlags(), '--output', path, '--retries=3', '--retry-delay=0']);
  expect(result).toMatchObject({ code, stdout: '' });
  expect(readFileSync(path, 'utf8')).toBe('old');
  expect(result.stderr.trimEnd().split('\n')).toEqual([expect.stringContaining(message)]);
  expect(result.stderr).not.toContain(hub.token);
});

test('prints its version', async () => {
  const result = await runProcess(process.execPath, [fedclientPath, '--version']);
  expect(result).toMatchObject({ code: 0, stdout: `${packageJson.version}\n` });
});

describe('the token', () => {
  test('comes from an environment variable', async () => {
    const result = await runFedclient(['--token-source=static', '--token-env=CI_TOKEN'], { CI_TOKEN: hub.token });
    expect(result.code).toBe(0);
  });

  test('comes from a UTF-16 file, as PowerShell writes it', async () => {
    const path = createTempFile('token', Buffer.from(`\ufeff${hub.token}\r\n`, 'utf16le'));
    expect((await runFedclient(['--token-file', path])).code).toBe(0);
  });

  test('comes from the TokenRequest API', async () => {
    const authority = await createCa();
    const status = { token: hub.token, expirationTimestamp: new Date(Date.now() + 600_000).toISOString() };
    const apiServer = await startServer(
      (_, response) => response.writeHead(201).end(JSON.stringify({ status })),
      await authority.issueServer(),
    );
    onTestFinished(apiServer.stop);
    const kubeconfig = writeKubeconfig({ server: apiServer.url, ca: authority.cert, token: 'bootstrap' });
    const result = await runFedclient(['--token-sa=app/eso', '--kubeconfig', kubeconfig, '--property=password']);
    expect(result).toMatchObject({ code: 0, stdout: 'hunter2' });
  });

  test('comes from GitHub Actions', async () => {
    const tokenService = await startServer(async ({ url, headers }, response) => {
      const { searchParams } = new URL(url, hub.url);
      const isAllowed = headers.authorization === 'Bearer runner' && searchParams.has('api-version');
      const value = await hub.signToken({ aud: searchParams.get('audience') });
      response.writeHead(isAllowed ? 200 : 403).end(JSON.stringify({ value }));
    });
    onTestFinished(tokenService.stop);
    const env = {
      ACTIONS_ID_TOKEN_REQUEST_URL: `${tokenService.url}/?api-version=2.0`,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: 'runner',
    };
    const [valid, wrongAudience, wrongRequestToken] = await Promise.all([
      runFedclient(['--token-source=github'], env),
      runFedclient(['--token-source=github', '--audience=other'], env),
      runFedclient(['--token-source=github'], { ...env, ACTIONS_ID_TOKEN_REQUEST_TOKEN: 'wrong' }),
    ]);
    expect(valid.code).toBe(0);
    expect(wrongAudience.code).toBe(11);
    expect(wrongRequestToken).toMatchObject({ code: 1, stderr: expect.stringContaining('answered 403') });
  });
});

test.each([
  { steps: [{ status: 503 }, 'reset', { status: 429 }, 'hang', { value: 'v' }], retries: 4, code: 0, requestCount: 5 },
  { steps: [{ status: 502 }], retries: 2, code: 1, requestCount: 3, message: 'answered 502' },
  { steps: [{ status: 503 }, { value: 'v' }], retries: undefined, code: 1, requestCount: 1, message: 'answered 503' },
  { steps: [{ status: 307 }], retries: 2, code: 1, requestCount: 1, message: 'answered 307' },
  { steps: [{ value: 3 }], retries: 2, code: 1, requestCount: 1, message: 'contains no secret' },
])(
  'against $steps with $retries retries, exits $code after $requestCount requests',
  async ({ steps, retries, code, requestCount, message = 'trying again' }) => {
    const broker = await startScriptedBroker(steps);
    const retryFlags = retries ? [`--retries=${retries}`] : [];
    const result = await runFedclient(['--server', broker.url, '--retry-delay=1ms', '--timeout=2s', ...retryFlags]);
    expect(result).toMatchObject({ code, stderr: expect.stringContaining(message) });
    expect(broker.getRequestCount()).toBe(requestCount);
  },
);

test('verifies the server unless --insecure is set, and presents a client certificate', async () => {
  const authority = await createCa();
  const tlsOptions = { ...(await authority.issueServer()), ca: authority.cert, requestCert: true };
  const broker = await startScriptedBroker([{ value: 'v' }], tlsOptions);
  const { cert, key } = await authority.issueClient({ commonName: 'app' });
  const caFlags = ['--ca', createTempFile('ca', authority.cert)];
  const certFlags = ['--cert', createTempFile('cert', cert), '--cert-key', createTempFile('key', key)];
  const runWithFlags = (...flags) => runFedclient(['--server', broker.url, ...flags]);

  const [verified, insecure, withoutCert, withoutCa] = await Promise.all([
    runWithFlags(...caFlags, ...certFlags),
    runWithFlags('--insecure', ...certFlags),
    runWithFlags(...caFlags),
    runWithFlags(...certFlags, '--retries=2'),
  ]);
  expect(verified.code).toBe(0);
  expect(insecure.code).toBe(0);
  expect(withoutCert).toMatchObject({ code: 1, stderr: expect.stringContaining('cannot reach') });
  expect(withoutCa).toMatchObject({ code: 1, stderr: expect.stringMatching(/cannot reach .*certificate/) });
  expect(withoutCa.stderr).not.toContain('trying again');
});

describe('--watch', () => {
  const startWatch = (flags) =>
    startProcess(process.execPath, [...defaultArgs, '--watch', '--interval=20ms', ...flags]);

  test('follows the secret and the token, preserves the file during failures, and stops on SIGTERM', async () => {
    const path = createOutputPath();
    const rotatedTokenPath = createTempFile('token', hub.token);
    const readOutputFile = () => existsSync(path) && readFileSync(path, 'utf8');
    await hub.files.put('db/watched', 'first-value');
    const watcher = startWatch(['--key=db/watched', '--output', path, '--token-file', rotatedTokenPath]);
    await expect.poll(readOutputFile).toBe('first-value');

    await hub.files.remove('db/watched');
    await expect.poll(watcher.getOutput).toContain('answered 404');
    writeFileSync(rotatedTokenPath, await hub.signToken({ exp: 1 }));
    await expect.poll(watcher.getOutput).toContain('answered 401');
    expect(readOutputFile()).toBe('first-value');

    await hub.files.put('db/watched', 'second-value');
    writeFileSync(rotatedTokenPath, await hub.signToken());
    await expect.poll(readOutputFile).toBe('second-value');
    await watcher.stop('SIGTERM');
    expect(await watcher.exited).toBe(0);
    expect(watcher.getOutput()).not.toContain('-value');
  });

  test.each([['hang'], [{ status: 503 }]])('stops on SIGINT while it waits after %j', async (step) => {
    const broker = await startScriptedBroker([step]);
    const longWaitFlags = ['--timeout=1h', '--retries=1', '--retry-delay=1h'];
    const watcher = startWatch(['--server', broker.url, '--output', createOutputPath(), ...longWaitFlags]);
    await expect.poll(broker.getRequestCount).toBe(1);
    await watcher.stop('SIGINT');
    expect(await watcher.exited).toBe(0);
  });

  test('exits with the code of the first fetch when that fails', async () => {
    expect(await startWatch(['--key=billing/db', '--output', createOutputPath()]).exited).toBe(13);
  });
});
