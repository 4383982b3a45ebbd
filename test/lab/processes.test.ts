import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runProcess, startProcess } from './processes.ts';

test('a child process is killed when its parent gets SIGKILL', async () => {
  const script = `
    import { startProcess } from ${JSON.stringify(join(import.meta.dirname, 'processes.ts'))};
    console.log('pid', startProcess('sleep', ['600']).child.pid);`;
  const parent = startProcess(process.execPath, ['--import=tsx', '--input-type=module', '--eval', script]);
  const pid = await parent.waitUntilReady(() => /pid (\d+)/.exec(parent.getOutput())[1]);
  // A container may have no init process that reaps the orphan, which then remains as a zombie.
  const isAlive = async () => /^\s*[^Z\s]/.test((await runProcess('ps', ['-o', 'stat=', '-p', pid])).stdout);
  expect(await isAlive()).toBe(true);

  await parent.stop('SIGKILL');

  await expect.poll(isAlive).toBe(false);
});

test('a program that exits before it is ready fails with its output', async () => {
  const program = startProcess('sh', ['-c', 'echo no such flag >&2; sleep 0.1; exit 2']);
  await expect(program.waitUntilReady(() => Promise.reject(new Error('not yet')))).rejects.toThrow(/no such flag/);
});
