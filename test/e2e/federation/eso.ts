/** Simulates the parts of External Secrets Operator and of a kubelet that the printed manifests rely on. */
import assert from 'node:assert';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { runGo } from '../../lab/go.ts';
import { runKubectl } from '../../lab/kubectl.ts';
import { sendRequest } from '../../lab/request.ts';
import { createTempDirectory } from '../../lab/temp-files.ts';

/** Runs the CronJob's command once, as its ServiceAccount, on a volume that is laid out as the kubelet does it. */
export async function runRefreshJob(cluster, { metadata: { namespace }, spec }) {
  const { serviceAccountName, containers, volumes } = spec.jobTemplate.spec.template.spec;
  const [{ serviceAccountToken }, { configMap }] = volumes[0].projected.sources;
  const files = {
    [serviceAccountToken.path]: await cluster.createServiceAccountToken(namespace, serviceAccountName, [
      serviceAccountToken.audience,
    ]),
    ...(await cluster.callApi(`/api/v1/namespaces/${namespace}/configmaps/${configMap.name}`)).data,
  };
  const volume = createTempDirectory('volume');
  mkdirSync(join(volume, '..2027'));
  symlinkSync('..2027', join(volume, '..data'));
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(volume, '..2027', name), content);
    symlinkSync(join('..data', name), join(volume, name));
  }

  const [{ command, volumeMounts }] = containers;
  const args = command.slice(1).map((argument) => argument.replace(volumeMounts[0].mountPath, volume));
  const kubeconfig = cluster.writeKubeconfig(await cluster.createServiceAccountToken(namespace, serviceAccountName));
  const { code, stderr } = await runKubectl(kubeconfig, args);
  assert.equal(code, 0, stderr);
}

/** Sends one request for each reference, as the webhook provider does. A read has every field, even an empty one. */
export async function callWebhook(cluster, { metadata: { namespace }, spec }, refs) {
  const { webhook } = spec.provider;
  const secrets = {};
  for (const { name, secretRef } of webhook.secrets) {
    const { metadata, data } = await cluster.callApi(`/api/v1/namespaces/${namespace}/secrets/${secretRef.name}`);
    assert.equal(metadata.labels['external-secrets.io/type'], 'webhook');
    secrets[name] = Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)]));
  }
  const completeRefs = refs.map((ref) => (ref.key ? { property: '', version: '', namespace, ...ref } : ref));
  const program = fileURLToPath(new URL('render.go', import.meta.url));
  const { code, stdout, stderr } = await runGo(program, {
    input: JSON.stringify({ webhook, secrets, refs: completeRefs }),
  });
  assert.equal(code, 0, stderr);
  assert.equal(webhook.result.jsonPath, '$.value');
  const ca = webhook.caBundle && atob(webhook.caBundle);
  return Promise.all(
    JSON.parse(stdout).map(({ url, ...options }) => sendRequest(url, { ...options, method: webhook.method, ca })),
  );
}
