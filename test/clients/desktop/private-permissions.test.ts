import { afterEach, describe, expect, it, vi } from 'vitest';
import {
  enforcePrivateDirectoryPermissions,
  enforcePrivateFilePermissions,
} from '../../../clients/desktop/kubeconfig/private-permissions.ts';
import { createTempDirectory } from '../../lab/temp-files.ts';
import { createStubProgram } from './stub-program.ts';

function stubWindowsTools({ whoamiOutput = '"pc\\s-1-1-0, jörg","S-1-5-21-1-2-3-1001"\r\n', exitCode = 0 } = {}) {
  const systemRoot = createTempDirectory('windows');
  vi.stubEnv('SystemRoot', systemRoot);
  createStubProgram('System32/whoami.exe', { stdout: whoamiOutput }, systemRoot);
  return createStubProgram('System32/icacls.exe', { exitCode, stderr: 'Access is denied.' }, systemRoot);
}

afterEach(() => vi.unstubAllEnvs());

describe('on Windows', () => {
  it.each([
    ['file', enforcePrivateFilePermissions, '*S-1-5-21-1-2-3-1001:F'],
    ['directory', enforcePrivateDirectoryPermissions, '*S-1-5-21-1-2-3-1001:(OI)(CI)F'],
  ])("a %s gets an ACL with only the user's SID", async (_, enforcePermissions, grant) => {
    const icacls = stubWindowsTools();
    await enforcePermissions('/a b & c', 'win32');
    expect(icacls.getCalls().map(({ args }) => args)).toEqual([
      ['/a b & c', '/reset'],
      ['/a b & c', '/inheritance:r', '/grant:r', grant],
    ]);
  });

  it('fails when the ACL cannot be set', async () => {
    stubWindowsTools({ exitCode: 5 });
    await expect(enforcePrivateFilePermissions('/a', 'win32')).rejects.toThrow('Access is denied.');
  });

  it('changes nothing when the user has no SID', async () => {
    const icacls = stubWindowsTools({ whoamiOutput: '' });
    await expect(enforcePrivateFilePermissions('/a', 'win32')).rejects.toThrow('no SID');
    expect(icacls.getCalls()).toEqual([]);
  });
});
