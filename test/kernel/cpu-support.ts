// Descriptions, strided operands and a way to run one on the other, for the tests of the CPU's generated kernels.
import fc from 'fast-check';
import { cpuKernelPlanner } from '#lib/backend/cpu/generated/planner.js';
import { CpuMemory } from '#lib/backend/cpu/memory.js';
import { addressOf } from '#lib/backend/os.js';
import { DTYPE_INFO, itemSize } from '#lib/core/dtype.js';
import { signatureOf } from '#lib/kernel/operations.js';

export const input = (slot, dtype) => ({ kind: 'input', slot, dtype });
export const scalar = (slot, dtype) => ({ kind: 'scalar', slot, dtype });
export const counter = (slot) => ({ kind: 'counter', slot, dtype: 'int64' });
export const gather = (slot, dtype, offset) => ({ kind: 'gather', slot, dtype, offset });
export const cast = (of, dtype) => (of.dtype === dtype ? of : { kind: 'cast', of, dtype });
export const map = (...results) => ({ kind: 'map', results });

export function operation(name, ...operands) {
  const signature = signatureOf(
    name,
    operands.map(({ dtype }) => dtype),
  );
  const converted = operands.map((operand, index) => cast(operand, signature.operands[index]));
  return { kind: 'operation', name, operands: converted, dtype: signature.result };
}

export function reduce(reduction, value, place?) {
  return { kind: 'reduce', reduction, value, place, finish: { kind: 'reduced', dtype: place ? 'int64' : value.dtype } };
}

export const sizeOf = (shape) => shape.reduce((size, length) => size * length, 1);
export const denseStrides = (shape) => shape.map((_, axis) => sizeOf(shape.slice(axis + 1)));

/** The offset of each position, in C order. */
export function offsetsOf(shape, strides, first = 0) {
  let offsets = Float64Array.of(first);
  shape.forEach((length, axis) => {
    const outer = offsets;
    offsets = new Float64Array(outer.length * length);
    for (let at = 0; at < offsets.length; at++)
      offsets[at] = outer[Math.floor(at / length)] + (at % length) * strides[axis];
  });
  return offsets;
}

/** Memory that is just large enough for these strides. `first` is the element at position 0. */
export function operand(dtype, shape, strides = denseStrides(shape)) {
  const reaches = shape.map((length, axis) => (length - 1) * strides[axis]);
  const first = reaches.reduce((total, reach) => total - Math.min(reach, 0), 0);
  const extent = reaches.reduce((total, reach) => total + Math.abs(reach), 1);
  const bytes = new Uint8Array(extent * itemSize(dtype));
  const values = new DTYPE_INFO[dtype].Array(bytes.buffer);
  return { strides, first, bytes, values, address: addressOf(bytes) + first * itemSize(dtype) };
}

/** Fills an operand with `value(random)`, for 32 random bits. */
export function filled(target, value, seed = 1) {
  for (let at = 0, state = seed; at < target.values.length; at++) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    target.values[at] = value((state ^ (state >>> 15)) >>> 0);
  }
  return target;
}

export const memory = new CpuMemory();
export const planKernel = cpuKernelPlanner(memory);

/** The kernel stays loaded until `unload`. */
export function prepare(description, { shape, inputs = [], counters = [], targets, scalars = [], axis = undefined }) {
  const stridesOf = (operands) => operands.map(({ strides }) => strides);
  const addressesOf = (operands) => operands.map(({ address }) => address);
  const plan = planKernel(description, {
    shape,
    inputs: stridesOf(inputs),
    counters,
    targets: stridesOf(targets),
    axis,
  });
  const scratch = new Uint8Array(plan.scratchBytes);
  const kernel = plan.recipe.load();
  const values = { inputs: addressesOf(inputs), targets: addressesOf(targets), scalars, scratch: addressOf(scratch) };
  return {
    // Addresses alone would not keep the operands from being collected.
    held: [inputs, targets, scratch],
    run: () => plan.run(kernel, values),
    unload: () => kernel.unload(),
  };
}

export function run(description, operands) {
  const kernel = prepare(description, operands);
  kernel.run();
  kernel.unload();
}

/** Lengths on both sides of a vector, a tile and a line that counts as long. */
const LENGTHS = [1, 2, 3, 4, 5, 7, 8, 9, 17, 31, 64, 65, 130, 1023, 2047, 2048, 4097, 8191, 8192, 16385, 40000];

export const shapes = fc.array(fc.constantFrom(...LENGTHS), { maxLength: 5 }).map((lengths) => {
  let room = 60_000;
  return lengths.map((wanted) => {
    const length = Math.min(wanted, room);
    room = Math.floor(room / length);
    return length;
  });
});

/** Of a view that was transposed, sliced with steps and flipped. One that is only read may be broadcast, or overlap. */
export function stridesFor(shape, { read }) {
  const axes = [...shape.keys()];
  const side = fc.record({
    step: fc.constantFrom(1, 1, 1, 1, -1, 2, -3, ...(read ? [0] : [])),
    padding: fc.constantFrom(0, 0, 0, 1, 40, ...(read ? [-1] : [])),
  });
  const order = fc.oneof(fc.constant(axes.toReversed()), fc.shuffledSubarray(axes, { minLength: axes.length }));
  const strides = fc.tuple(order, fc.tuple(...axes.map(() => side))).map(([inwards, sides]) => {
    const result = axes.map(() => 0);
    let pitch = 1;
    for (const axis of inwards) {
      const { step, padding } = sides[axis];
      result[axis] = step * pitch;
      if (step !== 0) pitch *= Math.max(1, Math.abs(step) * shape[axis] + padding);
    }
    return result;
  });
  return strides.filter((steps) => steps.every((step, axis) => Math.abs(step) * shape[axis] < 1e6));
}
