// An array as the library's own code holds it.
import type { Address } from '../backend/address.js';
import { itemSize, type DType } from '../core/dtype.js';
import { invalidArgument, PinlaneError } from '../core/errors.js';
import { byteLengthOf, contiguousStrides, type ArrayType } from '../core/shape.js';
import { isContiguous, type Strided } from '../core/strides.js';
import { traceClock, tracer } from '../core/trace.js';
import type { Block } from '../memory/block.js';
import { Usage } from '../memory/usage.js';
import type { CopyEnd } from '../transfer/port.js';
import type { Engine } from './engine.js';
import type { Owner } from './owner.js';
import { describeArray, type Storage, type View } from './views.js';

export interface Home {
  readonly device: Owner;
  readonly engine: Engine;
}

/** Its view lives until it is ended, or this object is collected. */
export interface Opened extends Home {
  readonly view: View;
}

export interface Layout extends ArrayType {
  /** By default those of C order. */
  readonly strides?: readonly number[];
  readonly name: string | undefined;
  readonly madeBy?: string | undefined;
}

export function openAt({ device, engine }: Home, storage: Storage, address: Address, layout: Layout): Opened {
  const { shape, dtype, name, madeBy, strides = contiguousStrides(shape) } = layout;
  const view: View = {
    storage,
    address,
    shape,
    strides,
    dtype,
    bytes: byteLengthOf(layout),
    contiguous: isContiguous({ shape, strides }),
    name,
    madeBy,
    fate: undefined,
    scope: undefined,
    key: undefined,
  };
  const opened = { device, engine, view };
  engine.views.add(view, opened);
  return opened;
}

/** An array that owns `block`, or an empty one. */
export function openIn(home: Home, block: Block | undefined, layout: Layout): Opened {
  const storage = { block, usage: block?.usage ?? new Usage(), bytes: byteLengthOf(layout), views: 0 };
  return openAt(home, storage, block?.address ?? 0, layout);
}

/** A new array whose values are whatever its memory held. */
export function openNew(call: string, home: Home, layout: Layout): Opened {
  const bytes = byteLengthOf(layout);
  const startedAt = traceClock();
  const block = bytes > 0 ? home.engine.allocate(call, bytes) : undefined;
  if (tracer && block) {
    const array = describeArray(layout);
    home.engine.trace({ kind: 'allocate', call, startedAt, bytes, array, blocks: [block.usage] });
  }
  return openIn(home, block, layout);
}

/** Another view of the same memory. Its offset counts elements of `dtype` from the first one of `base`. */
export function openView(base: Opened, { shape, strides, offset }: Strided, dtype: DType = base.view.dtype): Opened {
  const { storage, address, name, madeBy } = base.view;
  return openAt(base, storage, address + offset * itemSize(dtype), { shape, strides, dtype, name, madeBy });
}

export function dispose({ engine, view }: Opened, fate = 'freed by dispose()'): void {
  engine.views.end(view, fate);
}

export function checkLive(call: string, opened: Opened): Opened {
  const { view } = opened;
  if (view.fate === undefined) return opened;
  throw new PinlaneError('DISPOSED', `${call} cannot use ${describeArray(view)}: it was ${view.fate}.`);
}

/** For calls that take an array as a run of bytes. */
export function checkContiguous(call: string, view: View): View {
  if (view.contiguous) return view;
  throw invalidArgument(
    `${call} needs an array whose elements lie in C order with no gaps, and ${describeArray(view)} is a strided view. ` +
      'Read from contiguous(view), or write with view.set(values).',
  );
}

export function deviceEnd(call: string, { engine, view }: Opened): CopyEnd {
  return { address: checkContiguous(call, view).address, usage: view.storage.usage, port: engine.port };
}
