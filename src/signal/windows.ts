// SciPy's windows. Each is one formula, which serves the host's numbers and the device's arrays alike.
/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { abs, add, astype, cos, exp, maximum, mul } from '../array/operations.js';
import { checkArgumentCount, checkBoolean, checkInteger, checkOptions, show } from '../core/arguments.js';
import { invalidArgument } from '../core/errors.js';
import { DeviceArray } from '../device/device-array.js';
import { tabulate } from '../fft/frequencies.js';

/** A name, a name with its parameter, or the beta of a Kaiser window. */
export type WindowName = string | readonly [name: string, parameter?: number] | number;

export interface GetWindowOptions {
  /** A periodic window, for spectra, by default. `false` gives a symmetric one, for filters. */
  fftbins?: boolean;
}

interface Maths<V> {
  readonly add: (a: V, b: V | number) => V;
  readonly mul: (a: V, b: V | number) => V;
  readonly maximum: (a: V, b: number) => V;
  readonly abs: (a: V) => V;
  readonly cos: (a: V) => V;
  readonly exp: (a: V) => V;
}

const ON_HOST: Maths<number> = {
  add: (a, b) => a + b,
  mul: (a, b) => a * b,
  maximum: Math.max,
  abs: Math.abs,
  cos: Math.cos,
  exp: Math.exp,
};
const ON_DEVICE: Maths<DeviceArray> = { add, mul, maximum, abs, cos, exp };

/** `away` is 0 in the middle and 1 at the ends, which are `span` samples apart. */
type Formula = <V>(maths: Maths<V>, away: V, span: number, parameter: number) => V;

function cosines(constant: number, ...weights: number[]): Formula {
  return ({ add, mul, cos }, away) => {
    const waves = weights.map((weight, index) => mul(cos(mul(away, (index + 1) * Math.PI)), weight));
    return add(
      waves.reduce((sum, wave) => add(sum, wave)),
      constant,
    );
  };
}

const boxcar: Formula = ({ add, mul }, away) => add(mul(away, 0), 1);
const hann = cosines(0.5, 0.5);

/** The Bessel function I0 of z, by its series in (z / 2)², for z up to `most`. */
function bessel<V>({ add, mul }: Maths<V>, quarterSquare: V, most: number): V {
  // Rounded up, so that windows of a similar beta share their kernels.
  const terms = 12 * Math.ceil((0.75 * most + 18) / 12);
  let sum = add(mul(quarterSquare, 1 / terms ** 2), 1);
  for (let k = terms - 1; k > 0; k--) sum = add(mul(mul(sum, quarterSquare), 1 / k ** 2), 1);
  return sum;
}

/** Beyond it, I0 overflows. */
const MOST_BETA = 700;

const FORMULAS: Record<string, Formula> = {
  boxcar,
  triang: ({ add, mul }, away, span) => add(mul(away, -span / (span + 2 - (span % 2))), 1),
  bartlett: ({ add, mul }, away) => add(mul(away, -1), 1),
  hann,
  hamming: cosines(0.54, 0.46),
  blackman: cosines(0.42, 0.5, 0.08),
  blackmanharris: cosines(0.35875, 0.48829, 0.14128, 0.01168),
  nuttall: cosines(0.3635819, 0.4891775, 0.1365995, 0.0106411),
  flattop: cosines(0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368),
  cosine: ({ mul, cos }, away, span) => cos(mul(away, ((Math.PI / 2) * span) / (span + 1))),
  tukey(maths, away, span, alpha) {
    if (alpha <= 0) return boxcar(maths, away, span, 0);
    const taper = Math.min(alpha, 1);
    return hann(maths, maths.mul(maths.maximum(maths.add(away, taper - 1), 0), 1 / taper), span, 0);
  },
  gaussian: ({ mul, exp }, away, span, deviation) => exp(mul(mul(away, away), -((span / deviation) ** 2) / 8)),
  kaiser(maths, away, _, beta) {
    const { add, mul } = maths;
    const [peak, most] = [beta ** 2 / 4, Math.abs(beta)];
    return mul(bessel(maths, add(mul(mul(away, away), -peak), peak), most), 1 / bessel(ON_HOST, peak, most));
  },
};

/** The windows that take a parameter, with an example of it. Only Tukey's may be left out. */
const PARAMETERS: Record<string, number> = { tukey: 0.5, gaussian: 7, kaiser: 8.6 };

/** A window's name and parameter, checked. */
export interface Window {
  readonly name: string;
  readonly parameter: number;
  readonly symmetric: boolean;
}

export function checkWindow(call: string, given: unknown, symmetric = false): Window {
  const [label, ...rest]: unknown[] = typeof given === 'number' ? ['kaiser', given] : [given].flat();
  const [, name = '', suffix] = (typeof label === 'string' && /^(.*?)(?:_(periodic|symmetric))?$/.exec(label)) || [];
  if (!Object.hasOwn(FORMULAS, name)) {
    const names = Object.keys(FORMULAS).join(', ');
    throw invalidArgument(`${call} has no window ${show(given)}. Its windows are ${names}.`);
  }
  const example = PARAMETERS[name];
  const parameter = rest[0] ?? (name === 'tukey' ? example : undefined);
  const isNumber = typeof parameter === 'number' && Number.isFinite(parameter);
  if (example === undefined ? rest.length > 0 : rest.length > 1 || !isNumber) {
    const wanted = example === undefined ? 'no parameter' : `one number, as in ['${name}', ${example}]`;
    throw invalidArgument(`The window ${name} takes ${wanted}, and ${call} got ${show(given)}.`);
  }
  if (name === 'kaiser' && Math.abs(parameter as number) > MOST_BETA) {
    throw invalidArgument(`The beta of a Kaiser window can be ${MOST_BETA} at most, not ${show(parameter)}.`);
  }
  return { name, parameter: isNumber ? parameter : 0, symmetric: suffix ? suffix === 'symmetric' : symmetric };
}

function valueAt<V>(maths: Maths<V>, index: V, { name, parameter, symmetric }: Window, length: number): V {
  if (length === 1) return boxcar(maths, index, 0, 0);
  const span = symmetric ? length - 1 : length;
  return FORMULAS[name]!(maths, maths.abs(maths.mul(maths.add(index, -span / 2), 2 / span)), span, parameter);
}

/** One value of a window, for one that is too long to hold. */
export function windowAt(index: number, window: Window, length: number): number {
  return valueAt(ON_HOST, index, window, length);
}

/** In `float64`, on the device of `like`. It is meant for the inside of a fused function. */
export function windowValues(like: DeviceArray, window: Window | DeviceArray, length: number): DeviceArray {
  if (window instanceof DeviceArray) return astype(window, 'float64');
  return valueAt(ON_DEVICE, like.device.arange(length, { dtype: 'float64' }), window, length);
}

/** The values of a window, on the host. */
export function getWindow(window: WindowName, length: number, options: GetWindowOptions = {}): Float64Array {
  checkArgumentCount('getWindow', arguments, 3);
  checkOptions('getWindow', options, ['fftbins']);
  const checked = checkWindow('getWindow', window, !checkBoolean('fftbins', options.fftbins ?? true));
  checkInteger('The length of a window', length, 1);
  return tabulate(length, (index) => windowAt(index, checked, length));
}
