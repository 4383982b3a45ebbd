import { useState } from 'preact/hooks';
import { useAction } from './action.ts';
import { Icon } from './icon.tsx';
import { ErrorNotice } from './notice.tsx';

const CONFIRMATION_DURATION_MS = 2000;

/** A command or a token, with a button whose accessible name is "Copy" followed by `description`. */
export function CopyableText({ text, description }: { text: string; description: string }) {
  const [isCopied, setIsCopied] = useState(false);
  const copyAction = useAction(async () => {
    await navigator.clipboard.writeText(text);
    setIsCopied(true);
    setTimeout(() => setIsCopied(false), CONFIRMATION_DURATION_MS);
  });

  return (
    <>
      <div class="copyable-text">
        <pre>{text}</pre>
        <button
          type="button"
          class="icon-button"
          aria-label={`Copy ${description}`}
          title="Copy"
          onClick={copyAction.runAction}
        >
          <Icon name={isCopied ? 'check' : 'copy'} />
        </button>
        <span class="visually-hidden" role="status">
          {isCopied && 'Copied'}
        </span>
      </div>
      <ErrorNotice error={copyAction.error} />
    </>
  );
}
