// Compares speeds. A sample is one fresh allocation, and samples pair up by round, so that drift cancels.
import { clamp } from '../../core/size.js';

export type Verdict = 'faster' | 'slower' | 'same' | 'not enough data';

/** A ratio of speeds, with its interval. The figures are null with fewer than three pairs. */
export interface Estimate {
  ratio: number | null;
  low: number | null;
  high: number | null;
  pairs: number;
  verdict: Verdict;
}

/** The chance that any of a run's intervals misses its true ratio. */
export const RISK = 0.01;
/** Speeds this close are the same. */
export const MARGIN = 0.02;
/** The share of rounds that is set aside at each end, so that a few interrupted ones do not widen every interval. */
const TRIMMED = 0.1;
const FEWEST_PAIRS = 3;
/** With fewer, a skewed sample can mislead even a wide interval. */
const FEWEST_FOR_VERDICT = 8;

/** The chance that Student's t lies within ±√freedom · tan(angle): a finite series for whole degrees of freedom. */
function centralMass(angle: number, freedom: number): number {
  const cosine = Math.cos(angle);
  const odd = freedom % 2;
  let sum = 0;
  for (let power = odd, term = odd ? cosine : 1; power <= freedom - 2; power += 2) {
    sum += term;
    term *= (cosine * cosine * (power + 1)) / (power + 2);
  }
  return odd ? (2 / Math.PI) * (angle + Math.sin(angle) * sum) : Math.sin(angle) * sum;
}

/** The value that Student's t exceeds in size with the chance `risk`. */
export function criticalT(risk: number, freedom: number): number {
  let [low, high] = [0, Math.PI / 2];
  for (let step = 0; step < 48; step++) {
    const middle = (low + high) / 2;
    if (centralMass(middle, freedom) < 1 - risk) low = middle;
    else high = middle;
  }
  return Math.sqrt(freedom) * Math.tan(low);
}

export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

export function verdictOf(low: number, high: number): Verdict {
  if (low >= 1 - MARGIN && high <= 1 + MARGIN) return 'same';
  if (low > 1) return 'faster';
  return high < 1 ? 'slower' : 'not enough data';
}

/**
 * How many times faster the subject is, from the seconds of each side in each round: a t interval on the trimmed
 * mean of the ratios' logarithms (Tukey and McLaughlin), with the risk shared among all `comparisons` of the run
 * (Bonferroni).
 */
export function compareSpeeds(subject: readonly number[], baseline: readonly number[], comparisons: number): Estimate {
  const pairs = Math.min(subject.length, baseline.length);
  if (pairs < FEWEST_PAIRS) return { ratio: null, low: null, high: null, pairs, verdict: 'not enough data' };
  const logs = Array.from({ length: pairs }, (_, round) => Math.log(baseline[round]! / subject[round]!));
  const cut = Math.floor(TRIMMED * pairs);
  const kept = logs.toSorted((a, b) => a - b).slice(cut, pairs - cut);
  const centre = mean(kept);
  const winsorized = logs.map((value) => clamp(value, kept[0]!, kept.at(-1)!));
  const middle = mean(winsorized);
  const squares = pairs * mean(winsorized.map((value) => (value - middle) ** 2));
  const standardError = Math.sqrt(squares / (kept.length * (kept.length - 1)));
  const reach = criticalT(RISK / comparisons, kept.length - 1) * standardError;
  const [low, high] = [Math.exp(centre - reach), Math.exp(centre + reach)];
  const verdict = pairs < FEWEST_FOR_VERDICT ? 'not enough data' : verdictOf(low, high);
  return { ratio: Math.exp(centre), low, high, pairs, verdict };
}

/**
 * About how many pairs would give a verdict at this noise, whatever the true ratio: an interval that is no wider than
 * the margin lies within it, or else to one side of 1.
 */
export function pairsNeeded({ low, high, pairs }: Estimate, comparisons: number): number {
  if (low === null || high === null) return 4 * FEWEST_FOR_VERDICT;
  const critical = (count: number): number =>
    criticalT(RISK / comparisons, Math.min(count - 2 * Math.floor(TRIMMED * count), 200) - 1);
  const spread = (Math.log(high / low) / critical(pairs)) * Math.sqrt(pairs);
  let needed = Math.max(pairs + 1, FEWEST_FOR_VERDICT);
  while ((spread * critical(needed)) / Math.sqrt(needed) > MARGIN) needed = Math.ceil(1.1 * needed);
  return needed;
}
