import fs, { chmodSync, lstatSync, mkdirSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import fsPromises from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import { dirname, join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { writeKubeconfigAtomically } from '../../../clients/desktop/kubeconfig/atomic-write.ts';
import { runProcess } from '../../lab/processes.ts';
import { REPOSITORY_ROOT } from '../../lab/programs.ts';
import { readText, writeKubeconfigFile } from './kubeconfigs.ts';

const getMode = (path) => statSync(path).mode & 0o777;
const DISK_ERROR = Object.assign(new Error('the disk failed'), { code: 'EIO' });

function mockBuiltin(module, functionName, implementation) {
  vi.spyOn(module, functionName).mockImplementation(implementation);
  syncBuiltinESMExports();
}

afterEach(() => {
  vi.restoreAllMocks();
  syncBuiltinESMExports();
});

describe('writeKubeconfigAtomically', () => {
  it('makes the file and a new directory private, and leaves an existing directory unchanged', async () => {
    const existingDirectory = dirname(writeKubeconfigFile());
    chmodSync(existingDirectory, 0o755);
    await writeKubeconfigAtomically(join(existingDirectory, '.kube/config'), 'new');
    expect(
      [existingDirectory, join(existingDirectory, '.kube'), join(existingDirectory, '.kube/config')].map(getMode),
    ).toEqual([0o755, 0o700, 0o600]);
  });

  it('makes a readable file private', async () => {
    const path = writeKubeconfigFile('old');
    chmodSync(path, 0o644);
    await writeKubeconfigAtomically(path, 'new');
    expect([readText(path), getMode(path)]).toEqual(['new', 0o600]);
  });

  it('creates the target of a dangling symbolic link', async () => {
    const link = writeKubeconfigFile();
    mkdirSync(join(dirname(link), 'dotfiles'));
    symlinkSync('dotfiles/kube', link);
    await writeKubeconfigAtomically(link, 'new');
    expect([lstatSync(link).isSymbolicLink(), readText(join(dirname(link), 'dotfiles/kube'))]).toEqual([true, 'new']);
  });

  it('rejects a path that is not a regular file', async () => {
    const pipe = writeKubeconfigFile();
    await runProcess('mkfifo', [pipe]);
    await expect(writeKubeconfigAtomically(pipe, 'new')).rejects.toThrow('not a regular file');
    expect(statSync(pipe).isFIFO()).toBe(true);
  });

  const failWithCallback = (...args) => args.at(-1)(DISK_ERROR);
  it.each([
    ['resolving links', fsPromises, 'realpath', () => Promise.reject(DISK_ERROR)],
    ['creating the directory', fsPromises, 'mkdir', () => Promise.reject(DISK_ERROR)],
    ['creating the temporary file', fs, 'open', failWithCallback],
    ['making it private', fsPromises, 'chmod', () => Promise.reject(DISK_ERROR)],
    ['writing', fsPromises, 'writeFile', () => Promise.reject(DISK_ERROR)],
    ['flushing', fs, 'fsync', failWithCallback],
    ['closing', fs, 'close', failWithCallback],
    ['setting the owner', fs, 'chown', failWithCallback],
    ['renaming', fs, 'rename', failWithCallback],
  ])(
    'leaves the old file intact, and no temporary file, when %s fails',
    async (_, module, functionName, implementation) => {
      const path = writeKubeconfigFile('old');
      mockBuiltin(module, functionName, implementation);
      await expect(writeKubeconfigAtomically(path, 'new')).rejects.toThrow('which is unchanged: the disk failed');
      expect([readText(path), readdirSync(dirname(path))]).toEqual(['old', ['config']]);
    },
  );

  it('leaves the old file intact when the disk has space for only part of the new one', async () => {
    const path = writeKubeconfigFile('old');
    // When SIGXFSZ is ignored, a file size limit behaves like a full disk: a short write, then an error.
    const script = `process.on('SIGXFSZ', () => {});
      import('./clients/desktop/kubeconfig/atomic-write.ts').then((module) =>
      module.writeKubeconfigAtomically(process.argv[1], 'x'.repeat(4e6)))`;
    const nodeCommand = [process.execPath, '--import', 'tsx', '-e', script, path];
    const { stderr } = await runProcess('sh', ['-c', 'ulimit -f 2000; exec "$@"', 'sh', ...nodeCommand], {
      cwd: REPOSITORY_ROOT,
    });
    expect(stderr).toContain('which is unchanged: EFBIG');
    expect([readText(path), readdirSync(dirname(path))]).toEqual(['old', ['config']]);
  });

  it('succeeds, with a warning, when only the directory cannot be flushed', async () => {
    const path = writeKubeconfigFile('old');
    const emitWarning = vi.spyOn(process, 'emitWarning').mockReturnValue();
    mockBuiltin(fsPromises, 'open', () => Promise.reject(DISK_ERROR));
    await writeKubeconfigAtomically(path, 'new');
    expect(readText(path)).toBe('new');
    expect(emitWarning).toHaveBeenCalledWith(expect.stringContaining('a power failure could still undo that'));
  });
});
