import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Icon, type IconName } from './icon.tsx';

interface DialogProps {
  title: string;
  wide?: boolean;
  onClose(): void;
  children: ComponentChildren;
}

/** A modal dialog that is open while it is mounted. The browser traps and restores the focus, and handles Escape. */
export function Dialog({ title, wide, onClose, children }: DialogProps) {
  const dialogRef = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const element = dialogRef.current;
    element?.showModal();
    return () => element?.close();
  }, []);

  return (
    <dialog ref={dialogRef} class={wide ? 'wide' : undefined} aria-labelledby={titleId} onCancel={onClose}>
      <h2 id={titleId}>{title}</h2>
      {children}
      <button type="button" class="icon-button close-button" aria-label="Close" onClick={onClose}>
        <Icon name="close" />
      </button>
    </dialog>
  );
}

interface DialogButtonProps {
  label: string;
  /** It follows `label` in the accessible name, which distinguishes the buttons of different table rows. */
  targetName?: string;
  variant?: 'primary' | 'link';
  icon?: IconName;
  /** Renders the dialog. It is called only while the dialog is open. */
  children: (closeDialog: () => void) => ComponentChildren;
}

export function DialogButton({ label, targetName, variant, icon, children }: DialogButtonProps) {
  const [isOpen, setIsOpen] = useState(false);
  const accessibleName = targetName && `${label} ${targetName}`;
  return (
    <>
      <button type="button" class={variant} aria-label={accessibleName} onClick={() => setIsOpen(true)}>
        {icon && <Icon name={icon} />}
        {label}
      </button>
      {isOpen && children(() => setIsOpen(false))}
    </>
  );
}

/** A read-only dialog with a Done button. It replaces a form's dialog to show the result of submitting the form. */
export function ResultDialog({ children, ...dialogProps }: DialogProps) {
  return (
    <Dialog {...dialogProps}>
      <div class="stack">
        {children}
        <div class="actions align-end">
          <button type="button" class="primary" onClick={dialogProps.onClose}>
            Done
          </button>
        </div>
      </div>
    </Dialog>
  );
}
