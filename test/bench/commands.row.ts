import assert from 'node:assert';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { TOKEN_HEADER } from '../../shared/domain/federation/protocol.ts';
import { copyStandaloneFedclient } from '../clients/fedclient/fedclient.ts';
import { startFederatedHub } from '../functions/broker/federated-hub.ts';
import { createCa } from '../lab/certificates.ts';
import { runProcess } from '../lab/processes.ts';
import { createTempDirectory, createTempFile } from '../lab/temp-files.ts';
import type { BenchRow } from './harness/row.ts';
import { measureNodeDurations } from './harness/timing.ts';

const ROUND_COUNT = 30;
const SECRET = 'hunter2';

/** This script makes fedclient's request with only Node's own modules, and writes the secret to a file or to stdout. */
const BASELINE_SCRIPT = `
const fs = require('node:fs');
const https = require('node:https');
const [server, tokenPath, caPath, outputPath] = process.argv.slice(2);
const headers = { 'content-type': 'application/json', '${TOKEN_HEADER}': fs.readFileSync(tokenPath, 'utf8') };
const options = { method: 'POST', headers, ca: fs.readFileSync(caPath) };
const request = https.request(server + '/secretstore/files/secrets/db', options, (response) => {
  let body = '';
  response.on('data', (chunk) => (body += chunk));
  response.on('end', () => {
    const { value } = JSON.parse(body);
    if (outputPath) fs.writeFileSync(outputPath, value);
    else process.stdout.write(value);
  });
});
request.end(JSON.stringify({ remoteRef: { key: 'db' } }));
`;

export default {
  title: 'fedclient, against a script that makes the same https request',
  async run({ reportResult, deferCleanup }) {
    const authority = await createCa();
    const { cert, key } = await authority.issueServer();
    const tlsOptions = { tlsCert: createTempFile('cert', cert), tlsKey: createTempFile('key', key) };
    const hub = await startFederatedHub(['db'], tlsOptions, authority.cert);
    deferCleanup(hub.stop);
    await hub.files.put('db', SECRET);

    const tokenPath = createTempFile('token', hub.token);
    const caPath = createTempFile('ca', authority.cert);
    const outputPath = join(createTempDirectory(), 'secret');
    const flags = ['--server', hub.url, '--store=files', '--key=db', '--token-file', tokenPath, '--ca', caPath];
    const fedclientArgs = [copyStandaloneFedclient(), ...flags];
    const baselineArgs = [createTempFile('baseline.cjs', BASELINE_SCRIPT), hub.url, tokenPath, caPath];
    const stdoutRuns = { fedclientToStdout: fedclientArgs, baselineToStdout: baselineArgs };
    const fileRuns = {
      fedclientToFile: [...fedclientArgs, '--output', outputPath],
      baselineToFile: [...baselineArgs, outputPath],
    };

    // hyperfine checks only exit codes, so each command's output is verified first.
    for (const args of Object.values(stdoutRuns)) {
      assert.equal((await runProcess(process.execPath, args)).stdout, SECRET);
    }
    for (const args of Object.values(fileRuns)) {
      await runProcess(process.execPath, args);
      assert.equal(readFileSync(outputPath, 'utf8'), SECRET);
      rmSync(outputPath);
    }

    // The file is removed before each run, because fedclient does not write a file that already has the value.
    const removeCommand = ['/bin/rm', '-f', outputPath];
    const medianMs = await measureNodeDurations(ROUND_COUNT, { ...stdoutRuns, ...fileRuns }, removeCommand);

    function reportDuration(label, value, baselineMs) {
      const baseline = { name: 'a script that makes the same request', value: baselineMs };
      reportResult({ label, value, unit: 'ms', baseline, target: { atMost: 1.3 } });
    }
    reportDuration('fedclient, https to standard output', medianMs.fedclientToStdout, medianMs.baselineToStdout);
    reportDuration('fedclient, https to a file', medianMs.fedclientToFile, medianMs.baselineToFile);
  },
} satisfies BenchRow;
