import pLimit, { type LimitFunction } from 'p-limit';

interface TaskQueue {
  limit: LimitFunction;
  /** The number of tasks that are running or waiting. */
  taskCount: number;
}

/** Returns a function that runs at most `maxConcurrency` tasks for each key. A key with no tasks uses no memory. */
export function createKeyedSemaphore(maxConcurrency: number) {
  const queues = new Map<string, TaskQueue>();

  return <T>(key: string, task: () => Promise<T>): Promise<T> => {
    const queue = queues.get(key) ?? { limit: pLimit(maxConcurrency), taskCount: 0 };
    queues.set(key, queue);
    queue.taskCount += 1;
    return queue.limit(task).finally(() => {
      queue.taskCount -= 1;
      if (queue.taskCount === 0) queues.delete(key);
    });
  };
}
