// Picks the cheapest list of sweeps that fits the devices. Nothing here touches a file or a device.
import { MiB, roundUp } from '../core/size.js';
import { leastSeconds, sizeSweep, type Limits, type SizedSweep } from './cost.js';
import { afterTransforms, firstFactors, fourStep, throughTransposes, wholeLines } from './strategies.js';
import type { AxisTransform, Side, Sweep } from './sweep.js';

export interface Problem {
  /** The input, in storage order. */
  readonly source: Side;
  readonly transforms: readonly AxisTransform[];
  /** The output is stored with its axes in the opposite order. */
  readonly reverse: boolean;
}

export type Plan = readonly SizedSweep[];

function secondsOf(plan: Plan | undefined): number {
  return plan ? plan.reduce((sum, { seconds }) => sum + seconds, 0) : Infinity;
}

/** The fastest plan within the limits, if there is one. */
export function planSweeps({ source, transforms, reverse }: Problem, limits: Limits): Plan | undefined {
  const after = (done: number): Side => afterTransforms(source, transforms.slice(0, done));
  // The best way to finish once each number of transforms is done, found from the end.
  const finishes: (Plan | undefined)[] = [];
  function consider(done: number, sweeps: readonly Sweep[], rest: Plan | undefined): void {
    if (!rest) return;
    const sized = sweeps.map((sweep) => sizeSweep(sweep, limits));
    if (!sized.every((sweep) => sweep !== undefined)) return;
    if (secondsOf([...sized, ...rest]) < secondsOf(finishes[done])) finishes[done] = [...sized, ...rest];
  }

  const all = transforms.length;
  consider(all, reverse ? [wholeLines(after(all), [], true)] : [], []);
  for (let done = all - 1; done >= 0; done--) {
    const from = after(done);
    if (reverse) consider(done, [wholeLines(from, transforms.slice(done), true)], []);
    for (let end = all; end > done; end--) {
      consider(done, [wholeLines(from, transforms.slice(done, end), false)], finishes[end]);
    }
    const rest = finishes[done + 1];
    // Asking a device about more lengths takes time, so it is done only where two sweeps could win.
    const twoSweeps = 2 * (leastSeconds(from) + leastSeconds(after(done + 1)));
    if (secondsOf(finishes[done]) <= twoSweeps + secondsOf(rest)) continue;
    const transform = transforms[done]!;
    for (const n1 of firstFactors(transform.n)) consider(done, fourStep(from, transform, n1), rest);
    consider(done, throughTransposes(from, transform), rest);
  }
  return finishes[0];
}

/** The least room that fits, rounded up to two digits; nothing where no room is enough. */
export function roomNeeded(fits: (room: number) => boolean): number | undefined {
  let [tooLittle, enough] = [0, MiB];
  for (; !fits(enough); enough *= 2) if (enough > Number.MAX_SAFE_INTEGER) return undefined;
  while (enough - tooLittle > Math.max(1, enough / 200)) {
    const middle = Math.floor((tooLittle + enough) / 2);
    if (fits(middle)) enough = middle;
    else tooLittle = middle;
  }
  return roundUp(enough, 10 ** Math.max(0, Math.floor(Math.log10(enough)) - 1));
}
