// The launch that carries out a transform on a walk.
import { itemSize } from '../../../core/dtype.js';
import { Recent } from '../../../core/recent.js';
import { elementCount } from '../../../core/shape.js';
import { KiB } from '../../../core/size.js';
import type { Strides, TransformKernel } from '../../description.js';
import { keyOf } from '../../slots.js';
import { inputName, targetName, type Settings } from '../arguments.js';
import { stepSettings } from '../layout.js';
import type { Program } from '../program.js';
import type { Arranged } from './arrange.js';
import {
  binCount,
  blockFormOf,
  isBusy,
  resultLength,
  type Across,
  type BlockForm,
  type Chip,
  type Form,
  type OperandForm,
} from './form.js';
import { generateTransform } from './generate.js';
import { counterName, stepName, strideName } from './lines.js';
import { progressBytes } from './resizing.js';
import { closingOf, turnsOf, type Closing } from './sums.js';

/** Lines are counted in 32 bits, and so are the elements from one end of a line to the other where they can be. */
const MOST_COUNT = 2 ** 31 - 2 ** 24;
/** For each multiprocessor, how far ahead of itself a block calls input into the cache. */
const PREFETCHED_BYTES = 16 * KiB;

const blockForms = new Recent<{ readonly form: BlockForm | undefined }>(256);

export interface TransformProgram extends Program {
  readonly form: Form;
  /** With it, the target is the array of partial sums that this reads. */
  readonly closing?: Closing;
}

function rememberedBlockForm(
  description: TransformKernel,
  across: Across,
  { chip, isRelayed = false }: Conditions,
): BlockForm | undefined {
  const { transform, n, load, store, finish } = description;
  const key = JSON.stringify([
    transform,
    n,
    load.dtype,
    finish && store.dtype,
    isBusy(description),
    across,
    chip.sharedBytes,
    isRelayed,
  ]);
  return (blockForms.get(key) ?? blockForms.keep(key, { form: blockFormOf(description, across, chip, isRelayed) }))
    .form;
}

export interface Conditions {
  readonly chip: Chip;
  readonly isRelayed?: boolean;
  /** For partial sums. */
  readonly mostScratch: number;
  /** For contiguous lines that change size by less than half in their own memory. Scratch memory must hold zeros. */
  readonly resizing?: { readonly sourceLineBytes: number; readonly targetLineBytes: number };
}

/** Undefined where a line does not fit the chip, or its length has a large prime factor. */
export function planTransform(
  description: TransformKernel,
  walk: Arranged,
  conditions: Conditions,
): TransformProgram | undefined {
  const { chip, mostScratch, resizing } = conditions;
  const { transform, n, store } = description;
  const { shape, keptRank } = walk;
  const [kept, terms] = [elementCount(shape.slice(0, keptRank)), elementCount(shape.slice(keptRank, -1))];
  const reaches = [...walk.inputs, ...walk.counters, ...walk.targets].map((strides) => n * Math.abs(strides.at(-1)!));
  const block = Math.max(kept, terms) < MOST_COUNT && rememberedBlockForm(description, walk.across, conditions);
  if (!block) return undefined;

  const segmentBytes = kept * resultLength(description) * itemSize(store.dtype);
  const turns = turnsOf(block, chip, kept, terms, Math.floor(mostScratch / segmentBytes));
  const segments = Math.ceil(terms / turns);
  const closing = segments > 1 ? closingOf(description, walk, segments) : undefined;
  const blocks = Math.ceil((segments * kept) / block.lines);
  const grows = resizing && resizing.targetLineBytes > resizing.sourceLineBytes;
  const blockBytes = block.lines * n * itemSize(description.load.dtype);
  const settings: Settings = {
    ...stepSettings({ index: 'i32' }, [segments, ...(keptRank > 0 ? [] : [1]), ...shape.slice(0, -1)]),
    ...resizing,
    lines: segments * kept,
    sourceLength: shape.at(-1)!,
    terms,
    turns,
    blocks,
    firstBlock: grows ? blocks - 1 : 0,
    blockStep: grows ? -1 : 1,
    blocksAhead: Math.ceil((PREFETCHED_BYTES * chip.multiprocessors) / blockBytes),
  };
  const formOf = (name: string, strides: Strides, segmentStride = 0): OperandForm => {
    const [others, step] = [strides.slice(0, -1), strides.at(-1)!];
    [segmentStride, ...(keptRank > 0 ? [] : [0]), ...others].forEach(
      (stride, axis) => (settings[strideName(name, axis)] = stride),
    );
    settings[stepName(name)] = step;
    return {
      step: step === 0 || step === 1 ? step : 'any',
      streams: step !== 0 && others.every((stride) => stride !== 0),
    };
  };
  const [segmentStride, ...partialStrides] = closing?.walk.inputs[0] ?? [];
  const form: Form = {
    ...block,
    keptRank: Math.max(1, keptRank),
    summedRank: shape.length - 1 - keptRank,
    inputs: walk.inputs.map((strides, slot) => formOf(inputName(slot), strides)),
    counters: walk.counters.map((strides, slot) => formOf(counterName(slot), strides)),
    targets: walk.targets.map((strides, slot) =>
      formOf(targetName(slot), closing ? partialStrides : strides, segmentStride),
    ),
    padded: shape.at(-1)! < (transform === 'toReal' ? binCount(n) : n),
    partial: closing !== undefined,
    resizing: resizing !== undefined,
    index: Math.max(...reaches) < MOST_COUNT ? 'i32' : 'i64',
  };
  return {
    form,
    module: {
      key: `${keyOf(description)} ${JSON.stringify(form)}`,
      generate: () => [generateTransform(description, form)],
    },
    launches: [{ entry: 0, blocks: [blocks, 1], settings }],
    scratchBytes: resizing ? progressBytes(blocks) : 0,
    closing,
  };
}
