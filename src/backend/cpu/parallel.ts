// Runs the pieces of a job on all cores, and returns when they are done. The calling thread takes pieces too, and the
// others join once they are up, so no job waits for a thread to start or depends on one starting at all.
import { MessageChannel, receiveMessageOnPort, type MessagePort } from 'node:worker_threads';
import { PinlaneError, toError } from '../../core/errors.js';
import { GuardedWorker } from '../../core/guarded-worker.js';
import { warnOnce } from '../../core/warning.js';
import { Pieces, type Failure, type Order, type PieceRunner } from './parallel-pieces.js';
import { chooseThreadCount } from './thread-count.js';

export type { PieceRunner };

function warnOfLostThread(cause: unknown): void {
  warnOnce('no CPU thread', `The CPU computes on fewer threads, because one could not run: ${toError(cause).message}`);
}

class Thread {
  /** The tasks that it has been told of. */
  readonly tasks = new Set<number>();
  private readonly worker: GuardedWorker | undefined;
  private readonly port: MessagePort;

  constructor(thread: number) {
    const { port1, port2 } = new MessageChannel();
    this.port = port1;
    try {
      this.worker = new GuardedWorker(new URL('./parallel-worker.js', import.meta.url), {
        workerData: { thread, port: port2 },
        transferList: [port2],
        // The program's flags and preloads, such as --input-type, are not meant for this script.
        execArgv: [],
        env: { ...process.env, NODE_OPTIONS: '' },
        // Pieces make little garbage, and each thread would otherwise let tens of megabytes of it pile up.
        resourceLimits: { maxYoungGenerationSizeMb: 2 },
      });
      this.worker.on('error', warnOfLostThread).unref();
    } catch (error) {
      warnOfLostThread(error);
    }
  }

  get hasStarted(): boolean {
    return this.worker?.hasStarted ?? false;
  }

  send(order: Order): void {
    this.port.postMessage(order);
  }

  takeFailure(): Error | undefined {
    const failure = receiveMessageOnPort(this.port)?.message as Failure | undefined;
    return failure?.code ? new PinlaneError(failure.code, failure.error.message) : failure?.error;
  }
}

const threads: Thread[] = [];
let knownCount: number | undefined;
let holders = 0;
let lastTask = 0;

/** How many threads a job can have, the calling one included. It stays the same while a CPU device is open. */
export function threadCount(): number {
  return (knownCount ??= chooseThreadCount());
}

/** For an open CPU device. Returns how to let go; the threads end when their last holder has. */
export function holdThreads(): () => void {
  threadCount();
  holders++;
  return () => {
    if (--holders > 0) return;
    for (const thread of threads.splice(0)) thread.send({ kind: 'end' });
    knownCount = undefined;
  };
}

/** Code that every thread can run, with the state that each keeps for it until `release`. */
export class ParallelTask<Setup, Job, Runner extends PieceRunner<Job> = PieceRunner<Job>> {
  private readonly id = ++lastTask;
  /** That of the calling thread. */
  readonly runner: Runner;

  /**
   * The module at `url` exports `start` under that function's own name. It is called here at once, and on each other
   * thread with a clone of `setup` before that thread's first piece. There it may run after the job has ended, so it
   * must touch no array; and if it throws there, that thread stays out. The calling thread is number 0.
   */
  constructor(
    private readonly url: string,
    private readonly start: (setup: Setup, thread: number) => Runner & PieceRunner<Job>,
    private readonly setup: Setup,
  ) {
    this.runner = start(setup, 0);
  }

  /**
   * Runs pieces 0 to `count - 1`, on the first `mostThreads` threads at most; the others get a clone of `job`. Waking a
   * thread takes tens of microseconds, so a small job should be one piece, or ask for one thread. If a piece throws,
   * so does this, once no thread is at work any more.
   */
  run(job: Job, count: number, mostThreads = Infinity): void {
    const others = Math.min(count, mostThreads, threadCount()) - 1;
    if (others > 0) this.share(job, Pieces.of(count, others + 1), others);
    else for (let piece = 0; piece < count; piece++) this.runner.run(job, piece);
  }

  /** Never throws. */
  release(): void {
    this.runner.release?.();
    for (const thread of threads) {
      if (thread.tasks.delete(this.id)) thread.send({ kind: 'forget', task: this.id });
    }
  }

  private share(job: Job, pieces: Pieces, others: number): void {
    while (threads.length < others) threads.push(new Thread(threads.length + 1));
    const uninvited = new Set(threads.slice(0, others));
    let failure: Error | undefined;
    pieces.work(
      (piece) => {
        for (const thread of uninvited) {
          if (!thread.hasStarted || pieces.unclaimed === 0) continue;
          uninvited.delete(thread);
          this.invite(thread, job, pieces);
        }
        this.runner.run(job, piece);
      },
      (thrown) => (failure = toError(thrown)),
    );
    pieces.wait();
    if (!pieces.failed) return;
    const failures = [failure, ...threads.map((thread) => thread.takeFailure())];
    throw failures.find((error) => error !== undefined)!;
  }

  private invite(thread: Thread, job: Job, { counters }: Pieces): void {
    const { id: task, url, start, setup } = this;
    if (!thread.tasks.has(task)) thread.send({ kind: 'learn', task, url, name: start.name, setup });
    thread.tasks.add(task);
    thread.send({ kind: 'run', task, job, counters });
  }
}
