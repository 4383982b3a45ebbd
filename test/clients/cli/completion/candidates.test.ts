import { expect, test } from 'vitest';
import { listCandidates } from '../../../../clients/cli/completion/candidates.ts';
import { createProgram } from '../../../../clients/cli/program.ts';

test.each([
  ['log', ['login', 'logout']],
  ['_', []],
  ['audit --out', ['--outcome', '--output']],
  ['audit --outcome ', ['allowed', 'denied', 'error']],
  ['audit --outcome=d', ['--outcome=denied']],
  ['audit --outcome = d', ['denied']],
  ['audit --principal login -o y', ['yaml']],
  ['login --device --ca ', []],
  ['completion ', ['bash', 'zsh', 'fish', 'powershell']],
  ['completion zsh ', []],
  ['kubeconfig sy', ['sync']],
])('the candidates for "fleetgate %s" are %j', (commandLine, expectedWords) => {
  const words = commandLine.split(' ');
  const candidates = listCandidates(createProgram(), words.slice(0, -1), words.at(-1));
  expect(candidates.map(({ word }) => word)).toEqual(expectedWords);
});
