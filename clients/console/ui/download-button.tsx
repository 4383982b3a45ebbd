import { useAction } from './action.ts';
import { Icon } from './icon.tsx';
import { ErrorNotice } from './notice.tsx';

const OBJECT_URL_LIFETIME_MS = 60_000;

interface Props {
  label: string;
  fileName: string;
  getContents(): Promise<string> | string;
}

/** A link cannot send the bearer token, so the page obtains the file's contents itself and saves them as a Blob. */
export function DownloadButton({ label, fileName, getContents }: Props) {
  const downloadAction = useAction(async () => saveFile(fileName, await getContents()));
  return (
    <>
      <button type="button" aria-busy={downloadAction.isRunning} onClick={downloadAction.runAction}>
        <Icon name="download" />
        {label}
      </button>
      <ErrorNotice error={downloadAction.error} />
    </>
  );
}

function saveFile(fileName: string, contents: string): void {
  const objectUrl = URL.createObjectURL(new Blob([contents], { type: 'application/octet-stream' }));
  const link = document.createElement('a');
  link.href = objectUrl;
  link.download = fileName;
  link.click();
  setTimeout(() => URL.revokeObjectURL(objectUrl), OBJECT_URL_LIFETIME_MS);
}
