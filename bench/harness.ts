import { execFileSync } from 'node:child_process';
import { randomFillSync } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { formatTable } from '#lib/cli/output.js';
import { median } from '#lib/inspect/bench/statistics.js';

/** The reference FFT's input is float32 of this shape, 1.05 GB. */
export const REFERENCE_SHAPE = [2000, 64, 2048];
export const REFERENCE_COUNT = 2000 * 64 * 2048;

export async function secondsOf(action: () => unknown): Promise<number> {
  const startedAt = performance.now();
  await action();
  return (performance.now() - startedAt) / 1000;
}

/** The median of what `measure` returns, after two rounds that warm up. */
export async function medianOf(rounds: number, measure: () => Promise<number>): Promise<number> {
  const samples: number[] = [];
  for (let round = 0; round < rounds + 2; round++) samples.push(await measure());
  return median(samples.slice(2));
}

/** Random values from -1 to 1. */
export function noise(count: number): Float32Array {
  const values = new Float32Array(count);
  const integers = randomFillSync(new Int32Array(values.buffer));
  for (let index = 0; index < count; index++) values[index] = integers[index]! / 2 ** 31;
  return values;
}

export const PYTHON = process.env['PINLANE_PYTHON'] ?? 'python3';

/** Runs `bench/peers/SCRIPT` in Python, and returns the JSON that it prints. */
export function runPeer(script: string, ...args: (string | number)[]): unknown {
  const path = fileURLToPath(new URL(`../../bench/peers/${script}`, import.meta.url));
  return JSON.parse(execFileSync(PYTHON, ['-B', path, ...args.map(String)], { encoding: 'utf8' }));
}

export const milliseconds = (seconds: number): string => `${Number((seconds * 1e3).toPrecision(3))} ms`;
export const microseconds = (seconds: number): string => `${(seconds * 1e6).toFixed(2)} µs`;
export const gigabytes = (bytes: number): string => `${(bytes / 1e9).toFixed(3)} GB`;
export const rate = (bytes: number, seconds: number): string => `${(bytes / seconds / 1e9).toFixed(1)} GB/s`;
export const times = (ratio: number): string => `${ratio.toFixed(2)}x`;

/** A table of figures, some of which have a target to meet. */
export class Scorecard {
  private readonly rows: string[][];

  constructor(private readonly columns: string[]) {
    this.rows = [['', ...columns, 'target', '']];
  }

  add(what: string, cells: string[], target?: { text: string; met: boolean }): void {
    const verdict = target ? [target.text, target.met ? 'met' : 'MISSED'] : [];
    this.rows.push([what, ...this.columns.map((_, index) => cells[index] ?? ''), ...verdict]);
    if (target?.met === false) process.exitCode = 1;
  }

  print(title: string): void {
    console.log(`\n${title}\n${formatTable(this.rows)}`);
  }
}
