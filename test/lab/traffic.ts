import { setTimeout } from 'node:timers/promises';

/**
 * Repeats all `steps` concurrently for as long as `work` runs.
 * If a step throws, all steps stop and the returned promise rejects.
 */
export async function runUnderLoad<T>(steps: (() => Promise<unknown>)[], work: () => Promise<T>): Promise<T> {
  let isRunning = true;
  const stopSteps = () => {
    isRunning = false;
  };
  async function repeatStep(step: () => Promise<unknown>): Promise<void> {
    while (isRunning) await Promise.all([step(), setTimeout(5)]);
  }
  const [result] = await Promise.all([
    work().finally(stopSteps),
    ...steps.map((step) => repeatStep(step).finally(stopSteps)),
  ]);
  return result;
}
