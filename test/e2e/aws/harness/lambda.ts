import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { startProcess } from '../../../lab/processes.ts';
import { getProgramPath } from '../../../lab/programs.ts';

const MAX_PAYLOAD_BYTES = 6 * 2 ** 20;

/**
 * Runs the bundle in `directory` on Node 24 as Lambda does. An instance handles one invocation at a time and is frozen
 * between invocations. The timeout and the payload limits are enforced. `env` is the complete environment.
 */
export function createLambda({ directory, env, timeoutSeconds }) {
  const instances = new Set();
  const idleInstances = [];
  const logLines = [];

  function startInstance() {
    const unsetVariables = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
    const instance = startProcess(getProgramPath('node'), [join(import.meta.dirname, 'runtime.mjs'), directory], {
      env: { ...unsetVariables, ...env },
      cwd: directory,
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
      serialization: 'advanced',
    });
    for (const input of [instance.child.stdout, instance.child.stderr]) {
      createInterface({ input }).on('line', (line) => logLines.push(line));
    }
    instances.add(instance);
    return instance;
  }

  /** Resolves to the handler's result. `onChunk` receives `{head?, chunk}` from a streaming handler. */
  async function invoke(event, onChunk = (_message) => {}) {
    if (Buffer.byteLength(JSON.stringify(event)) > MAX_PAYLOAD_BYTES) throw new Error('the event exceeds 6 MB');
    const instance = idleInstances.pop() ?? startInstance();
    const { child } = instance;
    const timer = setTimeout(() => instance.stop(), timeoutSeconds * 1000);
    child.kill('SIGCONT');
    child.send({ event, awsRequestId: randomUUID(), deadline: Date.now() + timeoutSeconds * 1000 });

    const { payload, error } = await new Promise((resolve, reject) => {
      child.removeAllListeners('message');
      child.on('message', (message) => (message.chunk ? onChunk(message) : resolve(message)));
      instance.exited.then(() => reject(new Error(`the instance exited:\n${instance.getOutput().slice(-2000)}`)));
    }).finally(() => clearTimeout(timer));
    child.kill('SIGSTOP');
    idleInstances.push(instance);

    if (error) throw new Error(`${error.errorType}: ${error.errorMessage}`);
    if (Buffer.byteLength(payload) > MAX_PAYLOAD_BYTES) throw new Error('the result exceeds 6 MB');
    return JSON.parse(payload);
  }

  return {
    invoke,
    /** The lines that all instances have logged. */
    logLines,
    /** Stops every instance, so that the next invocation is a cold start. */
    async stop() {
      idleInstances.length = 0;
      await Promise.all([...instances].map((instance) => instance.stop()));
      instances.clear();
    },
  };
}
