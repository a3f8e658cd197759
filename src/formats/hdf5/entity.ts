// What the HDF5 library says of a group or a dataset, in our terms.
import type { Filter, Metadata } from 'h5wasm/node';
import { findDType, type DType } from '../../core/dtype.js';
import type { Shape } from '../../core/shape.js';

/** A dataset of real numbers, or of pairs of them. */
export interface Dataset {
  readonly shape: Shape;
  readonly chunks: Shape | null;
  readonly partType: DType | 'float16';
  readonly isComplex: boolean;
  /** The name of a filter that the values went through, and that the library lacks. */
  readonly missingFilter: string | undefined;
}

export interface Entity {
  /** Those that were asked for, as text. */
  readonly attributes: Readonly<Record<string, string>>;
  /** The names in a group, and what tells it from other groups, whichever link leads to it. */
  readonly members?: string[];
  readonly address?: string;
  readonly shape?: Shape;
  readonly dataset?: Dataset;
  readonly holdsReferences?: boolean;
  /** What it is where it is neither a group nor a `dataset`, and whether it has numbers all the same. */
  readonly other?: { readonly kind: string; readonly isNumeric: boolean };
}

const [INTEGER, FLOAT, STRING, COMPOUND, REFERENCE, ENUM] = [0, 1, 3, 6, 7, 8];
/** Deflate, shuffle, Fletcher32, szip, n-bit and scale-offset. */
const LAST_BUILT_IN_FILTER = 6;
/** MATLAB's, h5py's, and those of other programs. */
const PART_NAMES = /^(real imag|r i|re im|real imaginary|i q)$/i;

function realType({
  type,
  size,
  signed,
  littleEndian,
  enum_type: enumeration,
}: Metadata): Dataset['partType'] | undefined {
  if (type === FLOAT) return size === 2 ? 'float16' : findDType('float', size);
  if (size === 1 && Object.keys(enumeration?.members ?? {}).join() === 'FALSE,TRUE') return 'bool';
  // The library cannot turn the bytes of an enumeration around.
  return type === INTEGER || (type === ENUM && littleEndian) ? findDType(signed ? 'int' : 'uint', size) : undefined;
}

function pairType({ size, compound_type: compound }: Metadata): Dataset['partType'] | undefined {
  const [real, imag] = compound?.members ?? [];
  if (!real || !imag || !PART_NAMES.test(`${real.name} ${imag.name}`)) return undefined;
  const isPacked = imag.offset === real.size && size === 2 * real.size;
  return isPacked && realType(imag) === realType(real) ? realType(real) : undefined;
}

function describeOther({ type, shape, size, virtual_sources: sources }: Metadata): Entity['other'] {
  if (sources) return { kind: 'a virtual dataset, whose values lie elsewhere', isNumeric: true };
  if (!shape) return { kind: 'a dataset with no values', isNumeric: false };
  if (type === STRING || type === REFERENCE) return { kind: type === STRING ? 'text' : 'references', isNumeric: false };
  if (type === FLOAT) return { kind: `floats of ${size} bytes`, isNumeric: true };
  return { kind: type === COMPOUND ? 'a table of records' : 'elements that are not plain numbers', isNumeric: true };
}

export function describeDataset(metadata: Metadata, filters: readonly Filter[]): Omit<Entity, 'attributes'> {
  const { shape, chunks, type, ref_type: referenceType } = metadata;
  const partType = type === COMPOUND ? pairType(metadata) : realType(metadata);
  if (!partType || !shape || metadata.virtual_sources) {
    return { shape: shape ?? undefined, holdsReferences: referenceType === 'object', other: describeOther(metadata) };
  }
  const missing = filters.find(({ id }) => id > LAST_BUILT_IN_FILTER);
  const missingFilter = missing && (missing.name.replace(/[;,].*/s, '') || `number ${missing.id}`);
  return { shape, dataset: { shape, chunks, partType, isComplex: type === COMPOUND, missingFilter } };
}
