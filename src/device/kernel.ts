import type { CompiledKernel, KernelParameter, LaunchGeometry } from '../backend/backend.js';
import { checkInteger, checkOptions, show } from '../core/arguments.js';
import { invalidArgument } from '../core/errors.js';
import { bytesOf } from '../core/host-array.js';
import { traceClock, tracer } from '../core/trace.js';
import { DeviceArray, liveArray } from './device-array.js';
import { accessTo, type Access, type Engine } from './engine.js';
import { checkContiguous } from './opened.js';
import type { Owner } from './owner.js';

export interface LaunchOptions {
  /** Blocks, as a count or as up to three. */
  grid: number | readonly number[];
  /** Threads in a block, as a count or as up to three. */
  block: number | readonly number[];
  /** Dynamic shared memory for each block. */
  sharedBytes?: number;
}

/** An array for a pointer, a number for a number of any C type, or the exact bytes of a struct. */
export type KernelArgument = DeviceArray | number | bigint | boolean | ArrayBufferView;

/** A user's own kernel. Nothing checks what it does with its pointers. */
export interface Kernel {
  readonly name: string;
  readonly device: Owner;
  /** Queues a launch. Each array counts as read and written. */
  launch(options: LaunchOptions, ...args: KernelArgument[]): void;
}

function checkDimensions(what: string, value: unknown): [number, number, number] {
  const lengths: unknown[] = Array.isArray(value) ? value : [value];
  if (lengths.length < 1 || lengths.length > 3)
    throw invalidArgument(`${what} takes one to three lengths, not ${show(value)}.`);
  const [x, y = 1, z = 1] = lengths.map((length) => checkInteger(what, length, 1));
  return [x!, y, z];
}

/** The bytes of a parameter; undefined when the value does not suit it. */
function encode({ kind, bytes }: KernelParameter, value: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(value)) return value.byteLength === bytes ? Uint8Array.from(bytesOf(value)) : undefined;
  if (kind === 'float' && typeof value === 'number' && bytes >= 4) {
    return bytesOf(bytes === 4 ? Float32Array.of(value) : Float64Array.of(value));
  }
  const whole = typeof value === 'bigint' || typeof value === 'boolean' || Number.isInteger(value);
  if (kind !== 'integer' || !whole) return undefined;
  // PTX does not say whether a parameter is signed, so either reading may fit.
  const integer = BigInt(value as number);
  const fits = BigInt.asIntN(8 * bytes, integer) === integer || BigInt.asUintN(8 * bytes, integer) === integer;
  return fits ? bytesOf(BigInt64Array.of(integer)) : undefined;
}

export function createKernel(device: Owner, engine: Engine, compiled: CompiledKernel, name: string): Kernel {
  const { parameters } = compiled;

  function launch(options: LaunchOptions, ...args: KernelArgument[]): void {
    const startedAt = traceClock();
    engine.checkOpen(name);
    checkOptions('launch', options, ['grid', 'block', 'sharedBytes']);
    const geometry: LaunchGeometry = {
      grid: checkDimensions('grid', options.grid),
      block: checkDimensions('block', options.block),
      sharedBytes: checkInteger('sharedBytes', options.sharedBytes ?? 0, 0),
    };
    compiled.check(geometry);
    if (args.length !== parameters.length) {
      throw invalidArgument(`${name} takes ${parameters.length} arguments, and got ${args.length}.`);
    }
    const accesses: Access[] = [];
    const values = parameters.map((parameter, index) => {
      let value: unknown = args[index];
      if (value instanceof DeviceArray && parameter.bytes === 8) {
        const { view, device: owner } = liveArray(name, value);
        if (owner !== device)
          throw invalidArgument(`Argument ${index + 1} of ${name} is on another device. Copy it here first.`);
        accesses.push(accessTo(checkContiguous(name, view), true));
        value = BigInt(view.address);
      }
      const bytes = encode(parameter, value);
      if (bytes) return bytes;
      const wanted = `${parameter.kind === 'integer' ? 'an integer or pointer' : `a ${parameter.kind}`} of ${parameter.bytes} bytes`;
      throw invalidArgument(`Argument ${index + 1} of ${name} is ${wanted}, which ${show(args[index])} does not fit.`);
    });
    engine.submit(accesses, () => compiled.launch(geometry, values));
    if (tracer) engine.traceSubmitted({ call: name, startedAt, blocks: accesses.map(({ usage }) => usage) });
  }

  return { name, device, launch };
}
