// What a kernel must write, by plain loops. The values are small whole numbers, so no order of adding rounds.
import type { DType } from 'pinlane';
import { elementCount } from '#lib/core/shape.js';
import type { Expression, ReduceKernel } from '#lib/kernel/description.js';
import type { Sample } from './gpu-samples.js';

/** A real and an imaginary part. */
export type Pair = [number, number];

/** Offsets are from the element at position 0. */
export interface Memory {
  read(slot: number, offset: number): Pair;
  write(slot: number, offset: number, value: Pair): void;
}

const add = (x: Pair, y: Pair): Pair => [x[0] + y[0], x[1] + y[1]];
const sub = (x: Pair, y: Pair): Pair => [x[0] - y[0], x[1] - y[1]];
const mul = (x: Pair, y: Pair): Pair => [x[0] * y[0] - x[1] * y[1], x[0] * y[1] + x[1] * y[0]];
const convert = (value: Pair, dtype: DType): Pair => (dtype === 'bool' ? [Number(value[0] !== 0), 0] : value);

function reduceLine({ reduction }: ReduceKernel, terms: { value: Pair; place: number }[]): Pair {
  if (reduction === 'sum') return terms.map(({ value }) => value).reduce(add);
  const sign = /min|all/.test(reduction) ? 1 : -1;
  const [best] = terms.sort((x, y) => sign * (x.value[0] - y.value[0]) || x.place - y.place);
  return reduction.startsWith('arg') ? [best.place, 0] : best.value;
}

export function computeSample({ description, walk, scalars = [] }: Sample, memory: Memory) {
  const indices = walk.shape.map(() => 0);
  const offsetBy = (strides: readonly number[]) =>
    strides.reduce((sum, stride, axis) => sum + stride * indices[axis], 0);
  let reduced: Pair;

  function valueOf(node: Expression): Pair {
    switch (node.kind) {
      case 'input':
      case 'gather': {
        const further = node.kind === 'gather' ? valueOf(node.offset)[0] : 0;
        return convert(memory.read(node.slot, offsetBy(walk.inputs[node.slot]) + further), node.dtype);
      }
      case 'scalar': {
        const value = scalars[node.slot];
        return typeof value === 'object' ? [value.re, value.im] : [Number(value), 0];
      }
      case 'counter':
        return [offsetBy(walk.counters[node.slot]), 0];
      case 'reduced':
        return reduced;
      case 'cast':
        return convert(valueOf(node.of), node.dtype);
      case 'operation':
        return node.operands.map(valueOf).reduce({ add, sub, mul }[node.name]);
    }
  }

  const running = new Map<number, Pair>();
  const lines = new Map<number, { value: Pair; place: number }[]>();
  for (let left = elementCount(walk.shape); left > 0; left--) {
    const offset = offsetBy(walk.targets[0]);
    if (description.kind === 'map') {
      description.results.forEach((result, slot) => memory.write(slot, offsetBy(walk.targets[slot]), valueOf(result)));
    } else if (description.kind === 'scan') {
      const line = offsetBy(walk.targets[0].with(walk.axis, 0));
      running.set(line, add(running.get(line) ?? [0, 0], valueOf(description.value)));
      memory.write(0, offset, running.get(line));
    } else {
      if (!lines.has(offset)) lines.set(offset, []);
      lines
        .get(offset)
        .push({ value: valueOf(description.value), place: description.place ? valueOf(description.place)[0] : 0 });
    }
    for (let axis = indices.length - 1; axis >= 0 && ++indices[axis] === walk.shape[axis]; axis--) indices[axis] = 0;
  }
  if (description.kind !== 'reduce') return;
  for (const [offset, terms] of lines) {
    reduced = reduceLine(description, terms);
    memory.write(0, offset, valueOf(description.finish));
  }
}
