import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { findOnPath, isToolMissing, LAB_DIRECTORY, TOOLSETS, type Toolset } from './programs.ts';

function installToolset(installer: string, toolset: Toolset): void {
  const prefix = join(LAB_DIRECTORY, toolset);
  const { packages } = TOOLSETS[toolset];
  console.error(`Installing ${packages.join(', ')} into ${prefix}`);
  // An interrupted install leaves a directory that the installer rejects.
  rmSync(prefix, { recursive: true, force: true });
  const options = ['--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  spawnSync(installer, ['create', ...options, ...packages], { stdio: ['ignore', 'ignore', 'inherit'] });
}

/** Installs the missing `toolsets`. Returns one line for each that is still missing, which says how to get it. */
export function installLab(toolsets = Object.keys(TOOLSETS) as Toolset[]): string[] {
  const installer = findOnPath('micromamba', 'mamba', 'conda');
  const listMissingToolsets = () => toolsets.filter((toolset) => isToolMissing(toolset));
  if (installer) for (const toolset of listMissingToolsets()) installToolset(installer, toolset);

  const remedy = installer
    ? `${installer} could not install it; see its output above`
    : 'install micromamba, mamba or conda (https://mamba.readthedocs.io) and run this again';
  return listMissingToolsets().map((toolset) => `${toolset} (${TOOLSETS[toolset].programs.join(', ')}): ${remedy}`);
}
