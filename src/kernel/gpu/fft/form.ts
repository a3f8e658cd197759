// All that the code of a transform knows of its walk and its card.
import { itemSize, partDType } from '../../../core/dtype.js';
import { clamp, KiB } from '../../../core/size.js';
import type { TransformKernel } from '../../description.js';
import type { Caching } from '../builder.js';
import type { StrideKind } from '../layout.js';
import { range } from '../lists.js';
import { countInstructions } from '../workload.js';
import { paddingOf, type Padding, type Trade, type Visit } from './banks.js';
import { scheduleOf, SHORT_RUN_BYTES, type Schedule } from './schedule.js';

/** The driver keeps about this much shared memory for each block. */
const RESERVED_SHARED_BYTES = KiB;
const BUSY_INSTRUCTIONS = 30;

export interface Chip {
  /** The most that a block may have, which is about what a multiprocessor has. */
  readonly sharedBytes: number;
  readonly multiprocessors: number;
  /** Of the cache that all multiprocessors share. */
  readonly cacheBytes: number;
}

/**
 * How threads meet memory. Neighbouring threads take neighbouring positions `along` a line, or one position `across`
 * lines. Lines too short for the first are taken `flat`, as one run, at the cost of an exchange.
 */
export type Direction = 'along' | 'across' | 'flat';

export interface OperandForm {
  readonly step: StrideKind;
  /** Whether lines differ in it, so that it comes from memory and not from a cache. */
  readonly streams: boolean;
  readonly caching?: Caching;
}

export interface WalkForm {
  /** How many axes count the lines that are kept, and those that are summed. */
  readonly keptRank: number;
  readonly summedRank: number;
  readonly inputs: readonly OperandForm[];
  readonly counters: readonly OperandForm[];
  /** With two, the real parts go to the first and the imaginary parts to the second. */
  readonly targets: readonly OperandForm[];
  /** Whether lines are shorter than the transform needs. */
  readonly padded: boolean;
  /** Whether sums are left in scratch memory, for a reduction to finish. */
  readonly partial: boolean;
  /** Whether the lines change size in their own memory. */
  readonly resizing: boolean;
  /** What holds a distance along a line, in elements. */
  readonly index: 'i32' | 'i64';
}

/** How a block goes about its lines. */
export interface BlockForm extends Schedule {
  /** Of the complex transform. */
  readonly length: number;
  readonly load: Direction;
  readonly store: Direction;
  /** Whether real and imaginary parts take turns in shared memory. */
  readonly byParts: boolean;
  /** Before each stage and after the last. There is none where values go straight from or to memory. */
  readonly exchanges: readonly (Padding | undefined)[];
  readonly sharedBytes: number;
}

export type Form = WalkForm & BlockForm;

export function threadsOf({ lines, lineThreads }: Schedule): number {
  return lines * lineThreads;
}

/** A real line of even length is transformed as half as many complex values. */
export function isHalved({ transform, n }: TransformKernel): boolean {
  return transform !== 'complex' && n % 2 === 0;
}

export function binCount(n: number): number {
  return Math.floor(n / 2) + 1;
}

export function resultLength({ transform, n }: TransformKernel): number {
  return transform === 'fromReal' ? binCount(n) : n;
}

/** The length of the transforms that are done before a stage. */
export function spanBefore(radices: readonly number[], stage: number): number {
  return radices.slice(0, stage).reduce((span, radix) => span * radix, 1);
}

/** The first stage follows the loads, and the others the stores. */
export function goesAcross({ load, store }: Pick<BlockForm, 'load' | 'store'>, stage: number): boolean {
  return (stage === 0 ? load : store) === 'across';
}

type Sides = Pick<BlockForm, 'length' | 'load' | 'store'>;

function tradesOf({ transform }: TransformKernel, { radices }: Schedule, sides: Sides): (Trade | undefined)[] {
  const { length, load, store } = sides;
  const inOrder = (stage: number): Visit => ({ across: goesAcross(sides, stage), position: (thread) => thread });
  const between = range(radices.length - 1).map((stage): Trade => {
    const [span, period] = [spanBefore(radices, stage), spanBefore(radices, stage + 1)];
    const position = (thread: number): number => Math.floor(thread / span) * period + (thread % span);
    return { length, period, visits: [{ ...inOrder(stage), position }, inOrder(stage + 1)] };
  });
  const plain = (stage: number): Trade => ({ length, period: length, visits: [inOrder(stage)] });
  return [
    load === 'flat' || transform === 'toReal' ? plain(0) : undefined,
    ...between,
    store === 'flat' || transform === 'fromReal' ? plain(radices.length) : undefined,
  ];
}

/** For each side whose neighbours in memory belong to different lines: the bytes of one of them. */
export interface Across {
  readonly load?: number;
  readonly store?: number;
}

/** It has more than a few products and sums to work out for each value. */
export function isBusy({ load, store }: TransformKernel): boolean {
  return countInstructions([load]) + countInstructions([store]) > BUSY_INSTRUCTIONS;
}

export function blockFormOf(
  description: TransformKernel,
  across: Across,
  chip: Chip,
  isRelayed: boolean,
): BlockForm | undefined {
  const { n, load, store, finish } = description;
  const length = isHalved(description) ? n / 2 : n;
  const partBytes = itemSize(partDType(load.dtype));
  const valueBytes = 2 * partBytes;
  const narrowest = Math.min(across.load ?? Infinity, across.store ?? Infinity);
  const schedule = scheduleOf({
    length,
    valueBytes,
    acrossBytes: narrowest === Infinity ? undefined : Math.max(4, narrowest),
    keptBytes: finish ? itemSize(store.dtype) * (description.transform === 'toReal' ? 2 : 1) : 0,
    busy: isBusy(description),
    isRelayed,
    mostValues: Math.floor(chip.sharedBytes / partBytes / 1.02),
  });
  if (!schedule) return undefined;

  const isShort = (radix: number): boolean =>
    Math.min(schedule.lineThreads, length / radix) * valueBytes < SHORT_RUN_BYTES;
  const direction = (acrossBytes: number | undefined, flat: boolean): Direction =>
    acrossBytes ? 'across' : flat ? 'flat' : 'along';
  const sides = {
    length,
    load: direction(across.load, isShort(schedule.radices[0]!)),
    store: direction(across.store, !finish && isShort(schedule.radices.at(-1)!)),
  };
  const trades = tradesOf(description, schedule, sides);
  const withCells = (cellBytes: number, mostBytes: number): BlockForm => {
    const exchanges = trades.map((trade) => trade && paddingOf(schedule, trade, cellBytes, mostBytes));
    const sharedBytes = cellBytes * Math.max(...exchanges.map((padding) => padding?.cells ?? 0));
    const room = Math.floor((chip.sharedBytes + RESERVED_SHARED_BYTES) / (sharedBytes + RESERVED_SHARED_BYTES));
    const residentBlocks = clamp(room, 0, schedule.residentBlocks);
    return { ...schedule, ...sides, byParts: cellBytes < valueBytes, exchanges, sharedBytes, residentBlocks };
  };
  const whole = withCells(valueBytes, Infinity);
  const roomy = whole.residentBlocks >= Math.min(2, schedule.residentBlocks);
  return roomy ? whole : withCells(partBytes, chip.sharedBytes);
}
