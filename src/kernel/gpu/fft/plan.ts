// The launch that carries out a transform on a walk.
import { itemSize } from '../../../core/dtype.js';
import { Recent } from '../../../core/recent.js';
import { elementCount } from '../../../core/shape.js';
import { clamp, KiB } from '../../../core/size.js';
import type { ReduceKernel, Strides, TransformKernel, Walk } from '../../description.js';
import { keyOf, nodesOf } from '../../slots.js';
import { mergeAxes, pickAxes } from '../../walk.js';
import { inputName, targetName, type Settings } from '../arguments.js';
import { stepSettings } from '../layout.js';
import { range } from '../lists.js';
import type { Program } from '../program.js';
import { binCount, blockFormOf, type Across, type BlockForm, type Chip, type Form, type OperandForm } from './form.js';
import { generateTransform } from './generate.js';
import { counterName, stepName, strideName } from './lines.js';
import { progressBytes } from './resizing.js';
import { RULES } from './schedule.js';

/** Lines, and the elements from one end of a line to the other, are counted in 32 bits. */
const MOST_COUNT = 2 ** 31 - 2 ** 24;
/** A sum is cut into enough segments to fill the card this many times, where scratch memory allows. */
const WAVES = 4;

const blockForms = new Recent<{ readonly form: BlockForm | undefined }>(256);

/** The axes that count lines, outermost first, and then the transformed one. */
export interface Arranged extends Walk {
  readonly keptRank: number;
  readonly across: Across;
}

export interface TransformProgram extends Program {
  readonly form: Form;
  /** Where the target is an array of partial sums of `bytes`: the reduction that reads them and writes the results. */
  readonly closing?: { readonly description: ReduceKernel; readonly walk: Walk; readonly bytes: number };
}

function resultLength({ transform, n }: TransformKernel): number {
  return transform === 'fromReal' ? binCount(n) : n;
}

/** Puts last among the kept axes the one that memory runs along, if it is not the transformed one. */
export function arrange(description: TransformKernel, walk: Walk): Arranged {
  const axis = walk.axis!;
  const target = walk.targets[0]!;
  const others = range(walk.shape.length).filter((other) => other !== axis && walk.shape[other]! > 1);
  const isSummed = (other: number): boolean => description.finish !== undefined && target[other] === 0;
  const volumeOf = (strides: Strides): number => elementCount(walk.shape.filter((_, index) => strides[index] !== 0));
  const [source] = nodesOf([description.load])
    .flatMap((node) => (node.kind === 'input' ? [{ strides: walk.inputs[node.slot]!, dtype: node.dtype }] : []))
    .sort((a, b) => volumeOf(b.strides) - volumeOf(a.strides));
  const leading = source?.strides ?? target;
  const falling = others.sort((a, b) => Math.abs(leading[b]!) - Math.abs(leading[a]!));
  const [kept, summed] = [falling.filter((other) => !isSummed(other)), falling.filter(isSummed)];
  const nearestIn = (strides: Strides): number | undefined =>
    kept
      .filter((other) => strides[other] !== 0 && Math.abs(strides[other]!) < Math.abs(strides[axis]!))
      .sort((a, b) => Math.abs(strides[a]!) - Math.abs(strides[b]!))[0];
  const [forLoad, forStore] = [nearestIn(leading), nearestIn(description.finish ? leading : target)];
  const inner = forLoad ?? forStore;
  const order = inner === undefined ? kept : [...kept.filter((other) => other !== inner), inner];
  const merged = mergeAxes(pickAxes(walk, [...order, ...summed, axis]));
  const summedRank = description.finish ? merged.targets[0]!.slice(0, -1).filter((stride) => stride === 0).length : 0;
  const across = {
    load: forLoad === undefined ? undefined : itemSize(source?.dtype ?? description.load.dtype),
    store: forStore === undefined || forStore !== inner ? undefined : itemSize(description.store.dtype),
  };
  return { ...merged, keptRank: merged.shape.length - 1 - summedRank, across };
}

function rememberedBlockForm(description: TransformKernel, across: Across, chip: Chip): BlockForm | undefined {
  const { transform, n, load, store, finish } = description;
  const key = JSON.stringify([transform, n, load.dtype, finish && store.dtype, across, chip.sharedBytes, RULES]);
  return (blockForms.get(key) ?? blockForms.keep(key, { form: blockFormOf(description, across, chip) })).form;
}

/** How many terms of a sum each line of a block takes. */
function turnsOf(block: BlockForm, chip: Chip, kept: number, terms: number, mostSegments: number): number {
  const resident = chip.multiprocessors * block.residentBlocks * block.lines;
  const waves = clamp(Math.floor((mostSegments * kept) / resident), 1, WAVES);
  return Math.ceil(terms / clamp(Math.min(Math.floor((waves * resident) / kept), mostSegments), 1, terms));
}

function closingOf(description: TransformKernel, walk: Arranged, segments: number) {
  const { store, finish } = description;
  const { shape, keptRank, across } = walk;
  const sizes = [segments, ...shape.slice(0, keptRank), resultLength(description)];
  // Partial sums lie in the order in which threads hold them.
  const order = range(sizes.length);
  if (across.store) order.push(...order.splice(keptRank, 1));
  const strides = sizes.map((_, axis) =>
    elementCount(order.slice(order.indexOf(axis) + 1).map((later) => sizes[later]!)),
  );
  const target = walk.targets[0]!;
  const value = { kind: 'input', slot: 0, dtype: store.dtype } as const;
  return {
    description: { kind: 'reduce', reduction: 'sum', value, finish: finish! } as const,
    walk: {
      shape: sizes,
      inputs: [strides],
      counters: [],
      targets: [[0, ...target.slice(0, keptRank), target.at(-1)!]],
    },
    bytes: elementCount(sizes) * itemSize(store.dtype),
  };
}

export interface Conditions {
  readonly chip: Chip;
  /** For partial sums. */
  readonly mostScratch: number;
  /** For contiguous lines that change size by less than half in their own memory. Scratch memory must hold zeros. */
  readonly resizing?: { readonly sourceLineBytes: number; readonly targetLineBytes: number };
}

/** Undefined where a line does not fit the chip, or its length has a large prime factor. */
export function planTransform(
  description: TransformKernel,
  walk: Arranged,
  { chip, mostScratch, resizing }: Conditions,
): TransformProgram | undefined {
  const { transform, n, store } = description;
  const { shape, keptRank } = walk;
  const [kept, terms] = [elementCount(shape.slice(0, keptRank)), elementCount(shape.slice(keptRank, -1))];
  const reaches = [...walk.inputs, ...walk.counters, ...walk.targets].map((strides) => n * Math.abs(strides.at(-1)!));
  const block = Math.max(kept, terms, ...reaches) < MOST_COUNT && rememberedBlockForm(description, walk.across, chip);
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
    blocksAhead: Math.ceil((RULES.prefetch * KiB * chip.multiprocessors) / blockBytes),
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
  };
  return {
    form,
    module: {
      key: `${keyOf(description)} ${JSON.stringify([form, RULES])}`,
      generate: () => [generateTransform(description, form)],
    },
    launches: [{ entry: 0, blocks: [blocks, 1], settings }],
    scratchBytes: resizing ? progressBytes(blocks) : 0,
    closing,
  };
}
