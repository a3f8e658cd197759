// Runs samples through the CUDA back end's planner, on allocations that end where the arrays do.
import assert from 'node:assert/strict';
import type { DType } from 'pinlane';
import type { Card } from '#lib/backend/cuda/card.js';
import { cudaKernelPlanner } from '#lib/backend/cuda/generated.js';
import { Stream } from '#lib/backend/cuda/stream.js';
import { MOST_KERNEL_SCRATCH, type KernelPlanner } from '#lib/backend/kernels.js';
import { addressOf } from '#lib/backend/os.js';
import { DTYPE_INFO, isComplex, itemSize } from '#lib/core/dtype.js';
import type { Strides } from '#lib/kernel/description.js';
import { slotsOf } from '#lib/kernel/slots.js';
import { randomSource } from '../support/arrays.js';
import { computeSample, type Pair } from './gpu-reference.js';
import type { Sample } from './gpu-samples.js';

/** Values are below this, and so are the offsets of gathers. */
const SPREAD = 100;

/** All the memory that an operand spans. */
class Span {
  readonly data;
  /** The element at position 0. */
  readonly origin: number;
  private readonly parts: number;

  constructor(
    readonly dtype: DType,
    shape: readonly number[],
    strides: Strides,
    before: number,
    after: number,
  ) {
    const reaches = strides.map((stride, axis) => stride * (shape[axis] - 1));
    this.origin = before - reaches.reduce((sum, reach) => sum + Math.min(0, reach), 0);
    const length = this.origin + reaches.reduce((sum, reach) => sum + Math.max(0, reach), 1) + after;
    this.parts = isComplex(dtype) ? 2 : 1;
    this.data = new DTYPE_INFO[dtype].Array(length * this.parts);
  }

  put(index: number, value: number) {
    this.data[index] = this.dtype.endsWith('int64') ? BigInt(value) : value;
  }

  scramble(random: () => number): this {
    const { kind } = DTYPE_INFO[this.dtype];
    const [least, spread] = kind === 'bool' ? [0, 3] : [kind === 'uint' ? 0 : -SPREAD / 2, SPREAD];
    for (let index = 0; index < this.data.length; index++) this.put(index, least + Math.floor(random() * spread));
    return this;
  }

  read(offset: number): Pair {
    const index = (this.origin + offset) * this.parts;
    return [Number(this.data[index]), this.parts > 1 ? this.data[index + 1] : 0];
  }

  write(offset: number, value: Pair) {
    for (let part = 0; part < this.parts; part++) this.put((this.origin + offset) * this.parts + part, value[part]);
  }
}

export function spansOf({ description, walk, skews = [], inPlace }: Sample) {
  const slots = slotsOf(description);
  const inputAt = (slot: number) => {
    const { dtype, gathered } = slots.inputs[slot];
    const span = new Span(dtype, walk.shape, walk.inputs[slot], skews[slot] ?? 0, gathered ? SPREAD : 0);
    return span.scramble(randomSource(slot + 1));
  };
  const inputs = slots.inputs.map((_, slot) => inputAt(slot));
  const targets = slots.targets.map((dtype, slot) => {
    if (inPlace && slot === 0) return inputAt(0);
    return new Span(dtype, walk.shape, walk.targets[slot], skews[inputs.length + slot] ?? 0, 0).scramble(
      randomSource(99),
    );
  });
  return { inputs, targets };
}

export class Rig {
  readonly stream: Stream;
  readonly plan: KernelPlanner;

  constructor(readonly card: Card) {
    this.stream = new Stream(card);
    this.plan = cudaKernelPlanner(this.stream);
  }

  private copy(call: 'cuMemcpyHtoDAsync_v2' | 'cuMemcpyDtoHAsync_v2', to: number, from: number, bytes: number) {
    this.card.call(call, to, from, bytes, this.stream.handle);
    this.card.call('cuStreamSynchronize', this.stream.handle);
  }

  /** Leaves the results in the targets of `spans`. */
  run(sample: Sample, spans = spansOf(sample)) {
    const { card } = this;
    const plan = this.plan(sample.description, sample.walk);
    assert.ok(plan.scratchBytes <= MOST_KERNEL_SCRATCH);
    const allocations: number[] = [];
    const allocate = (bytes: number) => allocations[allocations.push(card.read('cuMemAlloc_v2', bytes)) - 1];
    const upload = ({ data }: Span) => {
      const start = allocate(data.byteLength);
      this.copy('cuMemcpyHtoDAsync_v2', start, addressOf(data), data.byteLength);
      return start;
    };
    const kernel = plan.recipe.load();
    try {
      const inputs = spans.inputs.map(upload);
      const targets = spans.targets.map((span, slot) => (sample.inPlace && slot === 0 ? inputs[0] : upload(span)));
      const origins = (starts: number[], of: Span[]) =>
        of.map(({ origin, dtype }, slot) => starts[slot] + origin * itemSize(dtype));
      plan.run(kernel, {
        inputs: origins(inputs, spans.inputs),
        targets: origins(targets, spans.targets),
        scalars: sample.scalars ?? [],
        scratch: plan.scratchBytes && allocate(plan.scratchBytes),
      });
      spans.targets.forEach(({ data }, slot) =>
        this.copy('cuMemcpyDtoHAsync_v2', addressOf(data), targets[slot], data.byteLength),
      );
      return spans.targets;
    } finally {
      kernel.unload();
      for (const start of allocations) card.undo('cuMemFree_v2', start);
    }
  }

  /** The gaps between a target's elements are compared too. */
  check(sample: Sample) {
    const { inputs, targets } = spansOf(sample);
    computeSample(sample, {
      read: (slot, offset) => inputs[slot].read(offset),
      write: (slot, offset, value) => targets[slot].write(offset, value),
    });
    this.run(sample).forEach(({ data }, slot) => {
      const wrong = data.findIndex((value, index) => value !== targets[slot].data[index]);
      assert.equal(wrong, -1, `target ${slot} has ${data[wrong]} at ${wrong}, for ${targets[slot].data[wrong]}`);
    });
  }
}
