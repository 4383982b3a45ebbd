import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { buildJob, parseFlags } from '../../../clients/fedclient/flags.ts';
import { serveHub } from '../../lab/hub.ts';
import { REPOSITORY_ROOT } from '../../lab/programs.ts';
import { sendRequest } from '../../lab/request.ts';

const getExamplePath = (name) => join(REPOSITORY_ROOT, 'examples/federation', name);

const parseScriptFlags = (script) => script.trim().split(/\s+/).slice(2);

const parsePod = ({ metadata, spec }) => ({
  flags: spec.initContainers[0].args,
  identity: `--issuer prod-eu --service-account ${metadata.namespace}/${spec.serviceAccountName}`,
});

/** Each parser returns the example's fedclient `flags`, and its `identity` as flags of `federation check`. */
const WORKLOAD_PARSERS = {
  'init-container.yaml': parsePod,
  'sidecar.yaml': parsePod,
  'github-actions.yaml': ({ jobs }) => ({
    flags: parseScriptFlags(jobs.deploy.steps[1].run),
    identity: '--issuer github --claim repository_id=123456789 --claim ref=refs/heads/main',
  }),
  'gitlab-ci.yaml': ({ deploy }) => ({
    flags: parseScriptFlags(deploy.script[0]),
    identity: '--issuer gitlab --claim project_id=4242 --claim ref=main --claim ref_protected=true',
  }),
};

test("the hub's examples apply, and allow what the workloads' examples request", async ({ onTestFinished }) => {
  const hub = await serveHub();
  onTestFinished(() => hub.stop());
  expect(
    await hub.runCli(['apply', '-f', getExamplePath('stores.yaml'), '-f', getExamplePath('policy.yaml')]),
  ).toMatchObject({
    code: 0,
  });

  for (const [name, parseWorkload] of Object.entries(WORKLOAD_PARSERS)) {
    const { flags, identity } = parseWorkload(load(readFileSync(getExamplePath(name), 'utf8')));
    const { store, key } = (await buildJob(parseFlags(flags), {})).reference;
    const { stdout } = await hub.runCli(`federation check ${identity} --store ${store} --key ${key}`.split(' '));
    expect(stdout, name).toMatch(/^allowed by /);
  }
});

test('the demo serves one secret and denies another, and its command works', async ({ onTestFinished }) => {
  const hub = await serveHub(['--demo']);
  onTestFinished(() => hub.stop());
  await expect.poll(hub.process.getOutput).toContain('Ctrl-C');
  expect(hub.process.getOutput()).toMatch(/payments\/db +served: not-a-real-password\nbilling\/db +denied: .*403/);
  const { url, token } = /POST (?<url>\S+) -H 'x-workload-token: (?<token>\S+)'/.exec(hub.process.getOutput()).groups;
  expect((await sendRequest(url, { method: 'POST', headers: { 'x-workload-token': token } })).status).toBe(200);
});
