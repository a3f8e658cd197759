// Chooses how to compute a complex DFT of a given length. Costs are rough processor cycles for one slot.

/** Passes of small butterflies over a group of lines. */
export interface MixedRadix {
  readonly name: 'mixed radix';
  readonly n: number;
  readonly cost: number;
  readonly radices: readonly number[];
}

/** A convolution with a chirp, through two transforms of a length that suits them. */
export interface Bluestein {
  readonly name: 'Bluestein';
  readonly n: number;
  readonly cost: number;
  readonly padded: Method;
}

/** One long line as a matrix, whose columns and then rows are transformed in groups. */
export interface FourStep {
  readonly name: 'four-step';
  readonly n: number;
  readonly cost: number;
  readonly first: Method;
  readonly second: Method;
}

export type Method = MixedRadix | Bluestein | FourStep;

/** As in `kernels/wasm/fft/butterflies.h`. */
const MAX_RADIX = 97;
/** For each value, of the butterflies that the kernels spell out. The general one costs about its radix. */
const PASS_COSTS: Readonly<Record<number, number>> = { 2: 3, 3: 4, 4: 4, 5: 5.5, 7: 8, 8: 6 };
const POINTWISE_COST = 3;
const FOUR_STEP_COST = 20;
/** A longer group falls out of the caches. */
const CACHED_GROUP_LENGTH = 2 ** 15;

/** In rising order. */
function primeFactors(n: number): number[] {
  const factors: number[] = [];
  let rest = n;
  for (let prime = 2; prime * prime <= rest; prime += prime === 2 ? 1 : 2) {
    for (; rest % prime === 0; rest /= prime) factors.push(prime);
  }
  return rest > 1 ? [...factors, rest] : factors;
}

/** The first pass needs no twiddles, so the largest radix goes there. Radix 8 fits the registers nowhere else. */
function chooseRadices(n: number): number[] {
  const factors = primeFactors(n);
  const radices = factors.filter((prime) => prime > 2);
  const twos = factors.length - radices.length;
  const leading = twos >= 3 && twos % 2 === 1 ? [8] : [];
  for (let rest = twos - 3 * leading.length; rest > 0; rest -= 2) radices.push(rest === 1 ? 2 : 4);
  return [...leading, ...radices.sort((a, b) => b - a)];
}

function mixedRadix(n: number): MixedRadix {
  const radices = chooseRadices(n);
  let cost = 0;
  for (const radix of radices) cost += n * (PASS_COSTS[radix] ?? (radix <= MAX_RADIX ? radix + 6 : Infinity));
  return { name: 'mixed radix', n, radices, cost: n > CACHED_GROUP_LENGTH ? 2 * cost : cost };
}

function cheapest<Choice extends Method>(methods: readonly Choice[]): Choice {
  return methods.reduce((best, method) => (method.cost < best.cost ? method : best));
}

/** A length with small factors that holds a convolution of `n` values. */
function paddedLength(n: number): number {
  const candidates = [1, 3, 5, 9, 15, 25, 27, 45, 75].map((odd) => {
    let length = odd;
    while (length < 2 * n - 1) length *= 2;
    return mixedRadix(length);
  });
  return cheapest(candidates).n;
}

function bluestein(n: number, padded: Method, valuesPerVector: number): Bluestein {
  const pointwise = (POINTWISE_COST * 2 * (n + padded.n)) / valuesPerVector;
  return { name: 'Bluestein', n, padded, cost: 2 * padded.cost + pointwise };
}

/** For slots that hold a line in each vector lane. */
export function chooseGroupMethod(n: number): Method {
  const direct = mixedRadix(n);
  if (direct.radices.every((radix) => radix in PASS_COSTS)) return direct;
  return cheapest([direct, bluestein(n, mixedRadix(paddedLength(n)), 1)]);
}

/** The squarest matrix, which keeps both transforms short. */
function fourStep(n: number, vectorLanes: number): FourStep {
  let columns = Math.floor(Math.sqrt(n));
  while (n % columns !== 0) columns--;
  const first = chooseGroupMethod(n / columns);
  const second = chooseGroupMethod(columns);
  const cost =
    Math.ceil(second.n / vectorLanes) * first.cost +
    Math.ceil(first.n / vectorLanes) * second.cost +
    (FOUR_STEP_COST * n) / vectorLanes;
  return { name: 'four-step', n, first, second, cost };
}

/** For slots that hold one long line. */
export function chooseLineMethod(n: number, vectorLanes: number): Method {
  const direct = fourStep(n, vectorLanes);
  const padded = bluestein(n, fourStep(paddedLength(n), vectorLanes), vectorLanes);
  return direct.second.n < vectorLanes ? padded : cheapest([direct, padded]);
}

/** The values that a slot must hold. */
export function slotLength(method: Method): number {
  return method.name === 'Bluestein' ? method.padded.n : method.n;
}

export function describeMethod(method: Method): string {
  if (method.name === 'mixed radix') return method.name;
  if (method.name === 'Bluestein') return `Bluestein through ${method.padded.n}`;
  return `four-step ${method.first.n}x${method.second.n}`;
}
