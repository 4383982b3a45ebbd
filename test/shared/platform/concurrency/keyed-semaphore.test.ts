import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { createKeyedSemaphore } from '../../../../shared/platform/concurrency/keyed-semaphore.ts';

test("queues a key's tasks in order, also after a failure, and does not block another key's", async () => {
  const runLimited = createKeyedSemaphore(2);
  // A task adds its `reject` function when it starts, and runs until the test calls that.
  const rejectByTaskId = new Map();
  const submitTask = (key, taskId) =>
    runLimited(key, () => new Promise((_resolve, reject) => rejectByTaskId.set(taskId, reject))).catch(String);
  const listStartedTasks = () => [...rejectByTaskId.keys()];

  const firstResult = submitTask('a', 1);
  submitTask('a', 2);
  submitTask('a', 3);
  submitTask('b', 4);
  await setImmediate();
  expect(listStartedTasks()).toEqual([1, 2, 4]);

  rejectByTaskId.get(1)('failed');
  expect(await firstResult).toBe('failed');
  submitTask('a', 5);
  await setImmediate();
  expect(listStartedTasks()).toEqual([1, 2, 4, 3]);
});
