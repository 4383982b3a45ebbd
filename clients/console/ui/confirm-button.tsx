import type { ComponentChildren } from 'preact';
import { Dialog, DialogButton } from './dialog.tsx';
import { Form } from './form.tsx';

interface Props {
  label: string;
  /** The object of the action. It follows `label` in the dialog's title and in the button's accessible name. */
  targetName: string;
  onConfirm(): Promise<unknown>;
  /** A description of the action's consequences. */
  children: ComponentChildren;
}

/** A table row's button for an action that takes effect immediately, and therefore needs confirmation. */
export function ConfirmButton({ label, targetName, onConfirm, children }: Props) {
  return (
    <DialogButton label={label} targetName={targetName} variant="link">
      {(closeDialog) => (
        <Dialog title={`${label} ${targetName}?`} onClose={closeDialog}>
          <Form submitLabel={label} destructive onSubmit={() => onConfirm().then(closeDialog)} onCancel={closeDialog}>
            <p>{children}</p>
          </Form>
        </Dialog>
      )}
    </DialogButton>
  );
}
