// The OS takes memory back from a process that ends, but not from a worker thread.
import { isMainThread } from 'node:worker_threads';

const steps = new Set<() => void>();
let listening = false;

function runSteps(): void {
  for (const step of steps) step();
}

/** The program's own listeners come first, since they may still use a device. */
function listenLast(): void {
  process.off('exit', runSteps).on('exit', runSteps);
}

/** In a worker, runs `step` when the thread ends, unless by `terminate()`, which runs no code. Returns how to cancel. */
export function atThreadEnd(step: () => void): () => void {
  if (isMainThread) return () => undefined;
  if (!listening) {
    listening = true;
    listenLast();
    process.on('newListener', (event, listener) => {
      if (event === 'exit' && listener !== runSteps) queueMicrotask(listenLast);
    });
  }
  steps.add(step);
  return () => void steps.delete(step);
}
