// Resampling by a ratio of whole numbers. Each block of `up` results reads a frame that is `down` samples further on.
/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { contiguous } from '../array/join.js';
import { add, astype, div, equal, floor, mod, mul, sin, sub, where } from '../array/operations.js';
import { pad } from '../array/pad.js';
import { max, mean, min, sum } from '../array/reductions.js';
import { broadcastTo, expandDims, slidingWindow } from '../array/views.js';
import { checkArgumentCount, checkChoice, checkInteger, checkOptions, show } from '../core/arguments.js';
import { partDType, type DType } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import { checkShape } from '../core/shape.js';
import { DeviceArray } from '../device/device-array.js';
import { fuse } from '../fuse/fuse.js';
import { promoteAll } from '../kernel/promotion.js';
import { inBlocks } from './blocks.js';
import { asOneCall, besideArray, checkArrays, checkSignalAxis, inMemory, isValues, transformedAs } from './call.js';
import type { Values } from './call.js';
import { extended, narrowed, picked, type Stretch } from './extend.js';
import { within } from './pieces.js';
import { checkWindow, windowValues, type Window, type WindowName } from './windows.js';

const BACKGROUNDS = { mean, minimum: min, maximum: max };
const PAD_TYPES = ['constant', 'edge', 'reflect', 'symmetric', 'wrap', 'mean', 'minimum', 'maximum'] as const;
type PadType = (typeof PAD_TYPES)[number];

export interface ResamplePolyOptions {
  /** The first by default, as in SciPy. */
  axis?: number;
  /** The window of the low-pass filter, by default `['kaiser', 5]`; or the filter's own taps. */
  window?: WindowName | Values;
  /** How the signal goes on past its ends: `constant` by default. */
  padtype?: PadType;
  /** That constant, by default 0. */
  cval?: number;
}

/** The filter's reach to each side, in samples at the lower rate. */
const REACH = 10;

interface Polyphase {
  readonly up: number;
  readonly down: number;
  readonly taps: number;
  /** How many samples each result reads, and how many a block of them does. */
  readonly depth: number;
  readonly frame: number;
  readonly dtype: DType;
}

/** A windowed sinc that passes a constant unchanged, as SciPy's `firwin` makes it. */
function lowPass(a: DeviceArray, window: Window, { up, down, taps }: Polyphase): DeviceArray {
  const turn = mul(sub(a.device.arange(taps, { dtype: 'float64' }), (taps - 1) / 2), Math.PI / Math.max(up, down));
  const values = inMemory(mul(where(equal(turn, 0), 1, div(sin(turn), turn)), windowValues(a, window, taps)));
  return div(values, sum(values));
}

/** For each result of a block: the samples of its frame that it reads, and their weights. */
const tablesOf = fuse((a: DeviceArray, window: Window | DeviceArray, how: Polyphase) => {
  const { up, down, taps, depth, dtype } = how;
  const filter = astype(mul(window instanceof DeviceArray ? window : lowPass(a, window, how), up), partDType(dtype));
  const phase = Math.floor((taps - 1) / 2) % up;
  const centres = expandDims(a.device.arange(phase, phase + up * down, down), 1);
  const index = a.device.arange(depth);
  const places = add(mod(centres, up), mul(sub(depth - 1, index), up));
  const weights = picked(pad(filter, [0, depth * up - taps]), places, 0);
  return { weights, samples: add(astype(floor(div(centres, up)), 'int64'), index) };
});

const blocksOf = fuse(
  (
    a: DeviceArray,
    stretch: Stretch,
    background: DeviceArray | undefined,
    { weights, samples }: ReturnType<typeof tablesOf>,
    { up, down, frame, dtype }: Polyphase,
  ) => {
    const values = extended(a, stretch, dtype);
    const signal = background ? sub(values, extended(broadcastTo(background, a.shape), stretch, dtype)) : values;
    const frames = slidingWindow(inMemory(signal), frame, { axis: stretch.axis, step: down });
    const read = up === 1 ? expandDims(frames, -2) : picked(frames, inMemory(samples), a.ndim);
    const blocks = sum(mul(read, inMemory(weights)), { axis: -1 });
    return background ? add(blocks, expandDims(astype(background, dtype), -1)) : blocks;
  },
);

function commonDivisor(a: number, b: number): number {
  return b === 0 ? a : commonDivisor(b, a % b);
}

function polyphaseOf(up: number, down: number, window: Window | DeviceArray, input: DType): Polyphase {
  const hasTaps = window instanceof DeviceArray;
  const taps = hasTaps ? window.size : 2 * REACH * Math.max(up, down) + 1;
  const depth = Math.ceil(taps / up);
  const frame = depth + Math.floor(((Math.floor((taps - 1) / 2) % up) + (up - 1) * down) / up);
  const dtype = hasTaps ? promoteAll([input, window.dtype, 'float32']) : transformedAs(input);
  return { up, down, taps, depth, frame, dtype };
}

function checkFill(padtype: PadType, cval: unknown): number {
  if (cval === undefined || cval === null) return 0;
  if (padtype !== 'constant') throw invalidArgument(`cval has no use with the padtype ${padtype}.`);
  if (typeof cval === 'number') return cval;
  throw invalidArgument(`cval must be a number, not ${show(cval)}.`);
}

/** The signal at `up / down` times its rate, through a low-pass filter that delays nothing. */
export function resamplePoly(a: DeviceArray, up: number, down: number, options: ResamplePolyOptions = {}): DeviceArray {
  const call = 'resamplePoly';
  checkArgumentCount(call, arguments, 4);
  checkArrays(call, a);
  checkOptions(call, options, ['axis', 'window', 'padtype', 'cval']);
  const common = commonDivisor(checkInteger('up', up, 1), checkInteger('down', down, 1));
  const axis = checkSignalAxis(call, a, options.axis ?? 0);
  const padtype = checkChoice('padtype', options.padtype ?? 'constant', PAD_TYPES);
  const fill = checkFill(padtype, options.cval);
  const given = options.window ?? ['kaiser', 5];
  return asOneCall(call, a, () => {
    const window = isValues(given) ? besideArray(call, 'filter', given, a) : checkWindow(call, given, true);
    if (up === down) return contiguous(a);
    const how = polyphaseOf(up / common, down / common, window, a.dtype);
    const tables = tablesOf(a, window, how);
    const hasBackground = padtype === 'mean' || padtype === 'minimum' || padtype === 'maximum';
    const background = hasBackground ? BACKGROUNDS[padtype](a, { axis, keepdims: true }) : undefined;
    const first = Math.floor(Math.floor((how.taps - 1) / 2) / how.up) - how.depth + 1;
    const length = Math.ceil((a.shape[axis]! * how.up) / how.down);
    return inBlocks({
      formula: blocksOf,
      result: { shape: checkShape(a.shape.with(axis, length)), dtype: how.dtype },
      axis,
      step: how.up,
      argumentsFor({ start, count }, box): Parameters<typeof blocksOf> {
        const span = { start: first + start * how.down, count: (count - 1) * how.down + how.frame };
        const stretch: Stretch = { axis, ...span, mode: hasBackground ? 'constant' : padtype, fill };
        return [...narrowed(within(a, box, axis), stretch), background && within(background, box), tables, how];
      },
    });
  });
}
