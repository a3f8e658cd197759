// Measures one job of `array-jobs.ts`, on our side or a peer's.
import { astype, complex, mul, sub, type Device, type DeviceArray } from 'pinlane';
import { toError } from '#lib/core/errors.js';
import type { Input, Job } from './array-jobs.js';
import { medianOf, runPeer, secondsOf } from './harness.js';

const SAMPLES = 100;
/** Its multiples fall evenly, and in step with no axis. */
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;
/** Of the largest number in the sample. */
const TOLERANCE = 1e-5;

/** `bench/peers/arrays.py` reads the same description. */
export interface Trial {
  readonly job: Job;
  readonly rounds: number;
  /** In each round, with one wait at the end. */
  readonly calls: number;
  readonly measuresPeak?: boolean;
}

export interface Figures {
  /** Of one call. */
  readonly seconds: number;
  readonly resultBytes: number;
  /** The memory that one call takes, with its inputs. */
  readonly peak?: number | null;
}

export interface OurFigures extends Figures {
  readonly inputBytes: number;
  /** What the ledger held for one call, beyond the inputs and the result. */
  readonly extraBytes?: number;
}

export interface Peer {
  readonly label: string;
  /** One for each trial, and none where it failed. */
  readonly results: readonly ((Figures & { readonly firstSeconds: number }) | null)[];
}

/** Floats are uniform from -0.25 to 0.75: they have both signs, and their sums do not cancel. */
function randomInput(device: Device, { shape, dtype }: Input, seed: number): DeviceArray {
  const uniform = (part: number): DeviceArray =>
    sub(device.random(shape, { kind: 'uniform', seed: 2 * seed + part }), 0.25);
  return device.scope(() => {
    if (dtype === 'complex64') return complex(uniform(0), uniform(1));
    return dtype === 'int16' ? astype(mul(uniform(0), 4096), dtype) : uniform(0);
  });
}

async function numbersOf(array: DeviceArray): Promise<ArrayLike<number>> {
  return (await array.download()).data as ArrayLike<number>;
}

/** Compares a sample that has the first number and the last. A wrong one fails the run, and is printed. */
export async function checkResult(job: Job, inputs: readonly DeviceArray[], result: DeviceArray): Promise<void> {
  const given = await Promise.all(inputs.map(numbersOf));
  const got = await numbersOf(result);
  const spread = Array.from({ length: job.samples ?? SAMPLES }, (_, index) =>
    Math.floor(got.length * ((index * GOLDEN_RATIO) % 1)),
  );
  const sample = [...new Set([...spread, got.length - 1])].map((at) => ({ at, expected: job.expected(at, ...given) }));
  const allowed = TOLERANCE * Math.max(...sample.map(({ expected }) => Math.abs(expected)));
  const wrong = sample.find(({ at, expected }) => !(Math.abs(got[at]! - expected) <= allowed));
  if (!wrong) return;
  console.error(`WRONG: ${job.title} gives ${got[wrong.at]!} at ${wrong.at}, not ${wrong.expected}.`);
  process.exitCode = 1;
}

/** From empty caches. What is freed on the way stays cached, so the end shows the peak. */
async function takenBy(device: Device, make: () => DeviceArray): Promise<{ byDriver: number; byLedger: number }> {
  await device.trim();
  const before = device.memory();
  const array = make();
  await device.synchronize();
  const after = device.memory();
  array.dispose();
  return { byDriver: before.free - after.free, byLedger: after.held - before.held };
}

async function runOurs(device: Device, { job, rounds, calls, measuresPeak }: Trial): Promise<OurFigures> {
  const inputs = job.inputs.map((input, seed) => randomInput(device, input, seed));
  try {
    using result = job.call(...inputs);
    await checkResult(job, inputs, result);
    const round = (): Promise<void> => {
      for (let call = 0; call < calls; call++) job.call(...inputs).dispose();
      return device.synchronize();
    };
    const seconds = (await medianOf(rounds, () => secondsOf(round))) / calls;
    const inputBytes = inputs.reduce((bytes, input) => bytes + input.byteLength, 0);
    const figures = { seconds, inputBytes, resultBytes: result.byteLength };
    if (!measuresPeak) return figures;
    const taken = await takenBy(device, () => job.call(...inputs));
    const needed = await takenBy(device, () => device.empty(result.shape, result.dtype));
    return { ...figures, peak: inputBytes + taken.byDriver, extraBytes: taken.byLedger - needed.byLedger };
  } finally {
    for (const input of inputs) input.dispose();
  }
}

export async function runAll(device: Device, trials: readonly Trial[]): Promise<OurFigures[]> {
  const figures: OurFigures[] = [];
  for (const trial of trials) figures.push(await runOurs(device, trial));
  return figures;
}

export function cell(value: number | null | undefined, format: (value: number) => string): string {
  return typeof value === 'number' ? format(value) : '-';
}

/** A peer that is missing or fails is reported, and has no figures. Nor has a result of another size than ours. */
export function runTheirs(name: string, trials: readonly Trial[], ours: readonly Figures[]): Peer {
  try {
    const { version, results } = runPeer('arrays.py', name, JSON.stringify(trials)) as Peer & { version: string };
    const comparable = results.map((theirs, index) => {
      if (!theirs || theirs.resultBytes === ours[index]!.resultBytes) return theirs;
      console.error(`${name} is left out of ${trials[index]!.job.title}: its result has another size than ours.`);
      return null;
    });
    return { label: `${name} ${version}`, results: comparable };
  } catch (error) {
    console.error(`${name} is left out: ${toError(error).message.trim().split('\n').at(-1)!}`);
    return { label: name, results: [] };
  }
}
