// Where a kernel's planes lie in the arena. This depends on its description alone, so the places are in its code.
import { isComplex, itemSize, partDType, type DType } from '../../core/dtype.js';
import { unsupported } from '../../core/errors.js';
import { KiB } from '../../core/size.js';
import type { Expression, KernelDescription } from '../description.js';
import { machineOf } from '../element.js';
import { slotsOf } from '../slots.js';
import { ARENA_BYTES, PLANES, RAW_BYTES, SCALAR_BYTES, SCALARS, WIDEST, type Plane } from './arena.js';
import { cutGathers, gatheredSlots, type Gather } from './gathers.js';

/** A tile's planes stay in a core's second cache, and each is long enough to pay for the calls that copy it. */
const TILE_BYTES = 192 * KiB;
const LEAST_WANTED = 1024;
const MOST_ELEMENTS = RAW_BYTES / itemSize('complex128');
/** The length of a state's planes, in tiles. */
export const STATE_TILES = 4;

export interface Layout {
  readonly kind: KernelDescription['kind'];
  /** The most elements in a tile. */
  readonly capacity: number;
  readonly scalars: readonly Plane[];
  /** None for an input that is gathered. */
  readonly inputs: readonly (Plane | undefined)[];
  readonly counters: readonly Plane[];
  /** The inputs whose strides the last counters have. */
  readonly gathered: readonly number[];
  readonly gathers: readonly (Plane & { readonly slot: number })[];
  /** Of the gather at hand. */
  readonly indices: Plane | undefined;
  readonly targets: readonly Plane[];
  /** A reduction's partial results, one plane for each part. A scan's values, and then its sums so far. */
  readonly states: readonly Plane[];
}

export interface Lowered {
  readonly layout: Layout;
  /** A map's results, a scan's value, or a reduction's value and place: without gathers. */
  readonly results: readonly Expression[];
  readonly gathers: readonly Gather[];
}

function resultsOf(description: KernelDescription): readonly Expression[] {
  if (description.kind === 'map') return description.results;
  return description.kind === 'reduce' && description.place
    ? [description.value, description.place]
    : [description.value];
}

function stateDTypes(description: KernelDescription): DType[] {
  if (description.kind === 'map') return [];
  const { dtype } = description.value;
  if (description.kind === 'scan') return [dtype, dtype];
  const part = machineOf(dtype) === 'i32' ? 'int32' : partDType(dtype);
  const parts = isComplex(dtype) ? [part, part] : [part];
  return description.place ? [...parts, 'int64'] : parts;
}

function bytesOf(dtypes: readonly DType[]): number {
  return dtypes.reduce((bytes, dtype) => bytes + itemSize(dtype), 0);
}

function powerOfTwoUpTo(value: number): number {
  return 2 ** Math.floor(Math.log2(value));
}

export function lower(description: KernelDescription): Lowered {
  const slots = slotsOf(description);
  const { results, gathers } = cutGathers(resultsOf(description), slots);
  const gathered = gatheredSlots(slots);
  const counters = Array<DType>(slots.counters + gathered.length).fill('int64');
  const states = stateDTypes(description);
  const stateTiles = description.kind === 'reduce' ? STATE_TILES : 1;

  const read = [...slots.inputs.filter((input) => !input.gathered), ...gathers].map(({ dtype }) => dtype);
  const elementBytes = bytesOf([...read, ...counters, ...slots.targets]) + (gathers.length > 0 ? itemSize('int64') : 0);
  const room = (ARENA_BYTES - PLANES) / (elementBytes + stateTiles * bytesOf(states)) - WIDEST;
  if (room < 4 * WIDEST) {
    throw unsupported(
      `One pass on the CPU cannot look up ${gathers.length} values for each element. Fuse fewer steps.`,
    );
  }
  const capacity = powerOfTwoUpTo(Math.min(room, MOST_ELEMENTS, Math.max(LEAST_WANTED, TILE_BYTES / elementBytes)));

  let end = PLANES;
  function plane(dtype: DType, tiles = 1): Plane {
    const start = end;
    end += tiles * (capacity + WIDEST) * itemSize(dtype);
    return { start, dtype };
  }
  const layout: Layout = {
    kind: description.kind,
    capacity,
    scalars: slots.scalars.map((dtype, slot) => ({ start: SCALARS + slot * SCALAR_BYTES, dtype })),
    inputs: slots.inputs.map(({ dtype, gathered }) => (gathered ? undefined : plane(dtype))),
    counters: counters.map((dtype) => plane(dtype)),
    gathered,
    gathers: gathers.map(({ slot, dtype }) => ({ ...plane(dtype), slot })),
    indices: gathers.length > 0 ? plane('int64') : undefined,
    targets: slots.targets.map((dtype) => plane(dtype)),
    states: states.map((dtype) => plane(dtype, stateTiles)),
  };
  return { layout, results, gathers };
}
