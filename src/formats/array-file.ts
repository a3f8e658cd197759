// What a format gives to `openArray` and `createArray`, and what they give to their callers.
import type { DType } from '../core/dtype.js';
import { invalidArgument, type PinlaneError } from '../core/errors.js';
import type { Shape } from '../core/shape.js';
import type { OpenFile } from './open-file.js';

export type FormatName = 'npy' | 'npz' | 'mat' | 'hdf5' | 'wav' | 'csv' | 'raw';

/** How values lie in a file. An array in `F` order is stored as the C array of the reversed shape. */
export type Order = 'C' | 'F';

export interface ArrayLayout {
  /** The logical shape, whatever the order. */
  readonly shape: Shape;
  readonly dtype: DType;
  readonly order: Order;
}

export interface ArrayInfo extends ArrayLayout {
  readonly format: FormatName;
  /** The logical axis that users of this format mean when they name none. Never negative; 0 for a scalar. */
  readonly defaultAxis: number;
  /** Samples a second along the default axis, where the file says. */
  readonly rate?: number;
  /** The array's name, in a format that has names. */
  readonly key?: string;
  /** The names of a table's columns. */
  readonly columns?: string[];
}

/** A place where a file's bytes are exactly the values, so that a caller may do its own I/O there. */
export interface PlainRegion {
  readonly path: string;
  readonly offset: number;
}

export interface ValueReader {
  readonly plain?: PlainRegion;
  /** Fills `into` with whole, decoded elements, counted in storage order. Calls may overlap. */
  readonly read: (firstElement: number, into: Uint8Array) => Promise<void>;
}

export interface ValueWriter {
  /** In the temporary file, which already has its full length. Finish your own writes before `commit`. */
  readonly plain?: PlainRegion;
  /** Stores whole elements, counted in storage order. Calls may overlap; `bytes` is free once the promise settles. */
  readonly write: (firstElement: number, bytes: Uint8Array) => Promise<void>;
}

export interface ArrayReader extends ArrayInfo, ValueReader {
  /** Fails when the file at its path is no longer the one that was opened, byte for byte as far as can be told. */
  checkUnchanged(): Promise<void>;
  close(): Promise<void>;
}

export interface ArrayWriter extends ArrayLayout, ValueWriter {
  /** Waits for the writes, syncs the file and gives it its name. On any failure it does what `abort` does. */
  commit(): Promise<void>;
  /** Removes the temporary file. It never fails, and does nothing after `commit`. */
  abort(): Promise<void>;
}

/** Makes a nameless temporary file, which lasts until the reader or writer ends. */
export type Spill = () => Promise<OpenFile>;

/** Fails where the host cannot hold this many more bytes. */
export type RoomCheck = (bytes: number) => void;

/** The two ways to an array's values. Only one of them is used, once. */
export interface StoredValues {
  /** Reads everything in one pass, with no temporary file. */
  readAll(into: Uint8Array): Promise<void>;
  randomAccess(spill: Spill): Promise<ValueReader>;
}

/** An array whose header has been read and checked against the file's size. */
export interface StoredArray {
  readonly info: ArrayInfo;
  readonly values: StoredValues;
}

/** Something in a file that is not read as an array. */
export interface Refused {
  readonly key: string;
  readonly shape: Shape | undefined;
  readonly refusal: PinlaneError;
}

export type Item = StoredArray | Refused;

export interface Listing {
  readonly items: readonly Item[];
  /** False where it stops at a limit. */
  readonly isComplete: boolean;
}

/** Where a format that learns its shape only by reading every value keeps them: on disk, or else in memory. */
export interface Keeping {
  readonly spill?: Spill;
  readonly checkRoom?: RoomCheck;
}

/** The way into an open file. */
export interface Catalogue {
  list(): Promise<Listing>;
  /** The array that `key` names, or without one the file's only array. */
  choose(key: string | undefined, keeping: Keeping): Promise<StoredArray>;
  /** Releases what the format holds besides the file. */
  readonly close?: () => Promise<void>;
}

export interface InputFormat {
  readonly name: FormatName;
  /** As a list of formats shows it. */
  readonly title: string;
  /** Whether a file that starts with `head` (64 KiB, or all of a shorter file) is of this format. */
  recognizes(head: Buffer): boolean;
  open(file: OpenFile): Promise<Catalogue>;
}

export interface OutputRequest extends ArrayLayout {
  readonly key?: string;
  readonly compress?: boolean;
  /** Samples a second, in a format that stores it. */
  readonly rate?: number;
}

export interface StartedOutput {
  /** One for each array. */
  readonly writers: readonly ValueWriter[];
  /** Completes the file after the last write. */
  readonly finish?: () => Promise<void>;
}

export interface OutputFormat {
  readonly extensions: readonly string[];
  readonly orders: readonly Order[];
  readonly compresses: boolean;
  /** There is at least one request, and all agree on `compress`. */
  readonly start: (file: OpenFile, requests: readonly OutputRequest[], spill: Spill) => Promise<StartedOutput>;
}

/** The `start` of a format that holds one array. */
export function singleArray(
  start: (file: OpenFile, request: OutputRequest) => Promise<ValueWriter>,
): OutputFormat['start'] {
  return async (file, requests) => {
    if (requests.length === 1) return { writers: [await start(file, requests[0]!)] };
    throw invalidArgument(`${file.name} can hold one array only. Write several to an .npz or .mat file.`);
  };
}
