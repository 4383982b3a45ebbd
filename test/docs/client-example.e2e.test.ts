import { expect, it, onTestFinished } from 'vitest';
import { startDemo } from '../../infra/local/demo/demo.ts';
import { runProcess } from '../lab/processes.ts';
import { REPOSITORY_ROOT } from '../lab/programs.ts';
import { createTempDirectory } from '../lab/temp-files.ts';
import { readCodeBlocks } from './pages.ts';

it("runs the typed client's example", async () => {
  const demo = await startDemo({ dataDir: createTempDirectory(), host: '127.0.0.1', port: 0, proxyPort: 0 });
  onTestFinished(demo.stop);
  const [exampleCode] = readCodeBlocks('docs/client.md', 'js');

  async function runExample(token) {
    const { stdout } = await runProcess(process.execPath, ['--input-type=module'], {
      input: exampleCode,
      env: { FLEETGATE_URL: demo.url, FLEETGATE_TOKEN: token },
      cwd: REPOSITORY_ROOT,
    });
    return stdout;
  }

  expect(await runExample(demo.tokens.alice)).toBe('dev anywhere\nstaging payments\n');
  expect(await runExample('invalid-token')).toBe('sign in first\n');
});
