import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createTempDirectory } from '../../lab/temp-files.ts';

interface StubBehaviour {
  /** The text that the stub writes to the file that KUBECONFIG names. */
  kubeconfig?: string;
  stdout?: string;
  stderr?: string;
  exitCode?: number;
  /** The stub keeps running until it is killed. */
  hangs?: boolean;
}

/** Writes an executable that replaces a real tool, and that records each of its calls. */
export function createStubProgram(name, behaviour: StubBehaviour = {}, directory = createTempDirectory('tools')) {
  const path = join(directory, name);
  const logPath = join(createTempDirectory('calls'), 'log');
  const script = `#!${process.execPath}
const fs = require('node:fs');
const { kubeconfig, stdout = '', stderr = '', exitCode = 0, hangs } = ${JSON.stringify(behaviour)};
const kubeconfigPath = process.env.KUBECONFIG;
if (kubeconfig !== undefined) fs.writeFileSync(kubeconfigPath, kubeconfig);
const directoryMode = kubeconfig && fs.statSync(require('node:path').dirname(kubeconfigPath)).mode & 0o777;
const call = { args: process.argv.slice(2), kubeconfig: kubeconfigPath, directoryMode };
fs.appendFileSync(${JSON.stringify(logPath)}, JSON.stringify(call) + '\\n');
process.stdout.write(stdout);
process.stderr.write(stderr);
process.exitCode = exitCode;
if (hangs) setTimeout(() => {}, 60_000);
`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, script, { mode: 0o755 });

  function getCalls() {
    if (!existsSync(logPath)) return [];
    const lines = readFileSync(logPath, 'utf8').trim().split('\n');
    return lines.map((line) => JSON.parse(line));
  }
  return { path, getCalls };
}
