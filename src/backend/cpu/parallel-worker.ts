// A thread that takes pieces of parallel tasks.
import { on } from 'node:events';
import { workerData, type MessagePort } from 'node:worker_threads';
import { PinlaneError, toError } from '../../core/errors.js';
import { collectGarbage } from '../../core/garbage.js';
import { announceStart, undisturbed } from '../../core/guarded-worker.js';
import { Pieces, type Failure, type Order, type PieceRunner } from './parallel-pieces.js';

type Start = (setup: unknown, thread: number) => PieceRunner<unknown>;

const COLLECTION_DELAY_MS = 200;

const { thread, port } = workerData as { thread: number; port: MessagePort };
const runners = new Map<number, PieceRunner<unknown>>();
let collection: NodeJS.Timeout | undefined;

async function learn(task: number, url: string, name: string, setup: unknown): Promise<void> {
  try {
    const exported = (await import(url)) as Record<string, Start>;
    runners.set(task, exported[name]!(setup, thread));
  } catch {
    // The calling thread has a runner, so this one only lacks room for another. It leaves the task to the rest.
  }
}

function report(thrown: unknown): void {
  const failure: Failure = { error: toError(thrown), code: thrown instanceof PinlaneError ? thrown.code : undefined };
  port.postMessage(failure);
}

function forget(task: number): void {
  runners.get(task)?.release?.();
  runners.delete(task);
  // A WebAssembly memory lasts until every thread has collected it, and this one makes too little garbage to do so.
  collection ??= setTimeout(() => {
    collection = undefined;
    collectGarbage();
  }, COLLECTION_DELAY_MS).unref();
}

const orders = on(port, 'message') as AsyncIterable<[Order]>;
announceStart();
for await (const [order] of orders) {
  if (order.kind === 'end') break;
  if (order.kind === 'learn') await undisturbed(() => learn(order.task, order.url, order.name, order.setup));
  else if (order.kind === 'forget') await undisturbed(() => forget(order.task));
  else if (runners.has(order.task)) {
    const runner = runners.get(order.task)!;
    new Pieces(order.counters).work((piece) => runner.run(order.job, piece), report);
  }
}
port.close();
