import type { ComponentChildren } from 'preact';
import { getErrorMessage } from '../../../shared/platform/errors/fleetgate-error.ts';
import { Icon } from './icon.tsx';
import { toSentenceCase } from './sentence-case.ts';

const TONE_ICONS = { info: 'info', success: 'check', warning: 'warning', danger: 'warning' } as const;

export function Notice({ tone = 'info', children }: { tone?: keyof typeof TONE_ICONS; children: ComponentChildren }) {
  return (
    <div class={`notice ${tone}`} role={tone === 'danger' ? 'alert' : undefined}>
      <Icon name={TONE_ICONS[tone]} />
      <div>{children}</div>
    </div>
  );
}

/** Renders nothing if `error` is falsy. */
export function ErrorNotice({ error, onRetry }: { error: unknown; onRetry?: () => void }) {
  if (!error) return null;
  return (
    <Notice tone="danger">
      <p>{toSentenceCase(getErrorMessage(error))}</p>
      {onRetry && (
        <button type="button" class="link" onClick={onRetry}>
          Try again
        </button>
      )}
    </Notice>
  );
}
