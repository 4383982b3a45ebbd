import { useEffect, useState } from 'preact/hooks';
import { Icon } from './icon.tsx';

const TOAST_DURATION_MS = 5000;

/** The mounted `ToastContainer` sets this. */
let toastListener: ((message: string) => void) | undefined;

/** Confirms that an action succeeded. An error is not a toast: it is shown beside its control, with no timeout. */
export function showToast(message: string): void {
  toastListener?.(message);
}

export function ToastContainer() {
  // The message is wrapped in an object, so that a repeated message restarts the timer.
  const [toast, setToast] = useState<{ message: string }>();
  toastListener = (message) => setToast({ message });
  useEffect(() => {
    const timer = setTimeout(() => setToast(undefined), TOAST_DURATION_MS);
    return () => clearTimeout(timer);
  }, [toast]);

  return (
    <div class="toast-container" role="status">
      {toast && (
        <p>
          <Icon name="check" />
          {toast.message}
        </p>
      )}
    </div>
  );
}
