import { replaceFile } from '../../../shared/platform/files/replace-file.ts';
import { connectHub } from '../../login/hub-connection.ts';
import { printProgress } from '../output/output.ts';

const STANDARD_OUTPUT = '-';

export async function saveBackup(path = STANDARD_OUTPUT): Promise<void> {
  const hub = await connectHub();
  const backup = await hub.backup();
  const text = `${JSON.stringify(backup)}\n`;
  if (path === STANDARD_OUTPUT) process.stdout.write(text);
  else await replaceFile(path, text);

  printProgress(`Saved ${backup.resources.length} resources and ${backup.snapshots.length} snapshots.`);
  const hasCredentials = backup.storeCredentials.length > 0 || backup.resources.some(({ tokens }) => tokens);
  if (hasCredentials) {
    printProgress(
      "Its credentials are encrypted. To restore them you also need the hub's keys directory, or its KMS key.",
    );
  }
}
