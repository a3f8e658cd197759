// Takes the samples. In each round every kind of memory is allocated anew, in random order, and all its copies timed.
import { randomInt } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import type { Address } from '../../backend/address.js';
import { MiB } from '../../core/size.js';
import { hostUsage } from '../../transfer/host-usage.js';
import { offsetEnd, type CopyEnd } from '../../transfer/port.js';
import type { Copy } from '../../transfer/route.js';
import type { Task } from '../../transfer/task.js';
import { startTransfer } from '../../transfer/transfer.js';
import { allocateKind, type MemoryKind } from './memory-kinds.js';
import type { Condition, Way } from './questions.js';
import { median } from './statistics.js';

/** One thing to time, with its seconds in each round. */
export interface Cell extends Condition {
  readonly way: Way;
  readonly bytes: number;
  readonly seconds: number[];
}

export interface Experiment {
  /** Device memory of twice `stride`: uploads go to its first half, and downloads come from its second. */
  readonly device: CopyEnd;
  readonly stride: number;
  readonly cells: readonly Cell[];
  /** When to stop, on the clock of `performance.now()`. */
  readonly deadline: number;
  readonly signal: AbortSignal | undefined;
}

export interface Outcome {
  /** Those whose samples count. */
  allocations: number;
  /** Why a kind of memory, or a policy, dropped out. */
  refusals: Map<string, string>;
}

function shuffled<Item>(items: Iterable<Item>): Item[] {
  const result: Item[] = [];
  for (const item of items) result.splice(randomInt(result.length + 1), 0, item);
  return result;
}

function copiesOf({ device, stride }: Experiment, { way, bytes }: Cell, address: Address): Copy[] {
  const host = { address, usage: hostUsage };
  const upload = { target: device, source: host, bytes };
  const download = { target: offsetEnd(host, stride), source: offsetEnd(device, stride), bytes };
  return { upload: [upload], download: [download], both: [upload, download] }[way];
}

/** The median of a few copies, from the call to the end; or why the policy could not be had. */
function timeCell(copies: readonly Copy[], { policy, bytes }: Cell): number | string {
  const samples: number[] = [];
  const repeats = bytes > MiB ? 3 : 7;
  // The first copy pays for caches that the previous cell left cold.
  for (let repeat = -1; repeat < repeats; repeat++) {
    const tasks: Task[] = [];
    let refusal: string | undefined;
    const startedAt = performance.now();
    try {
      for (const copy of copies) {
        const { task, route } = startTransfer(copy, policy);
        tasks.push(task);
        if (route.policy !== policy) refusal = route.reason;
      }
    } finally {
      // On a GPU this thread polls, as it does while a program awaits a copy.
      for (const task of tasks) while (!task.poll()) if (policy === 'host') task.wait();
    }
    if (repeat >= 0) samples.push((performance.now() - startedAt) / 1000);
    for (const { error } of tasks) if (error) throw error;
    if (refusal) return refusal;
  }
  return median(samples);
}

/** Times every cell of one kind on one new allocation, or as many as the deadline allows. */
function sample(experiment: Experiment, kind: MemoryKind, round: Map<Cell, number>, { refusals }: Outcome): void {
  const pages = allocateKind(experiment.device.port!, kind, 2 * experiment.stride);
  if (typeof pages === 'string') {
    refusals.set(kind, pages);
    return;
  }
  try {
    for (const cell of shuffled(experiment.cells.filter(({ memory }) => memory === kind))) {
      if (performance.now() > experiment.deadline) return;
      if (refusals.has(cell.policy)) continue;
      const seconds = timeCell(copiesOf(experiment, cell, pages.address), cell);
      if (typeof seconds === 'string') refusals.set(cell.policy, seconds);
      else round.set(cell, seconds);
    }
  } finally {
    pages.free();
  }
}

/** Fills the cells until the deadline. The first round warms up, and the last is cut short: neither counts. */
export async function runExperiment(experiment: Experiment): Promise<Outcome> {
  const outcome: Outcome = { allocations: 0, refusals: new Map() };
  const remaining = (): MemoryKind[] =>
    [...new Set(experiment.cells.map(({ memory }) => memory))].filter((kind) => !outcome.refusals.has(kind));
  for (let warm = false; remaining().length > 0; warm = true) {
    const round = new Map<Cell, number>();
    for (const kind of shuffled(remaining())) {
      sample(experiment, kind, round, outcome);
      await setImmediate();
      experiment.signal?.throwIfAborted();
      if (performance.now() > experiment.deadline) return outcome;
    }
    if (!warm) continue;
    for (const [cell, seconds] of round) cell.seconds.push(seconds);
    outcome.allocations += remaining().length;
  }
  return outcome;
}
