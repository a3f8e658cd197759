// The HDF5 library, on a thread of its own: its calls block, its memory never shrinks, and a damaged file can stop it.
import * as h5wasm from 'h5wasm/node';
import { DTYPE_INFO, isComplex, partDType, type DType } from '../../core/dtype.js';
import { toError } from '../../core/errors.js';
import type { Shape } from '../../core/shape.js';
import { serve } from '../../core/worker-queue.js';
import type { Box } from '../../core/strides.js';
import { describeDataset, type Entity } from './entity.js';

export interface NewDataset {
  readonly name: string;
  readonly shape: Shape;
  readonly dtype: DType;
  readonly attributes: Readonly<Record<string, string | number>>;
}

export type Operations = typeof operations;
export interface Request {
  readonly operation: keyof Operations;
  readonly args: unknown[];
}
export type Reply = { readonly result: unknown } | { readonly failure: string };

/** The part of Emscripten's file system that is used here. */
interface FileSystem {
  open: (path: string, ...rest: unknown[]) => unknown;
  write: (stream: { fd: number }, heap: Int8Array, offset: number, length: number, ...rest: unknown[]) => number;
  ErrnoError: new (errno: number) => Error;
}

const NO_SUCH_FILE = 44;
const MAX_ATTRIBUTE_BYTES = 256;

const library = await h5wasm.ready;
const fileSystem = library.FS as unknown as FileSystem;
let allowedPath: string | undefined;
let file: h5wasm.File;
/** The library searches the whole file for each reference's name, which would make a listing quadratic. */
let pathsByAddress: Map<string, string> | undefined;
/** What the library has printed. It reports many failures in no other way. */
let diagnostics = '';

const { open, write } = fileSystem;
// A file may name other files for its data, and those are never opened.
fileSystem.open = (path, ...rest) => {
  if (path !== allowedPath) throw new fileSystem.ErrnoError(NO_SUCH_FILE);
  return open(path, ...rest);
};
fileSystem.write = (stream, heap, offset, length, ...rest) => {
  if (stream.fd > 2) return write(stream, heap, offset, length, ...rest);
  diagnostics = (diagnostics + Buffer.from(heap.buffer, offset, length).toString('latin1')).slice(0, 2 ** 14);
  return length;
};

function typeOf(dtype: DType): Parameters<typeof h5wasm.dtype_to_metadata>[0] {
  if (isComplex(dtype)) return ['real', 'imag'].map((name): [string, h5wasm.Dtype] => [name, typeOf(partDType(dtype))]);
  const { kind, bytes } = DTYPE_INFO[dtype];
  return `<${{ int: 'bhiq', float: '..fd', uint: 'BHIQ', bool: 'B', complex: '' }[kind].charAt(Math.log2(bytes))}`;
}

/** Moves a box between a dataset and the library's memory. The high-level calls would make an object of each pair. */
function transfer(direction: 'get' | 'set', path: string, { start, lengths }: Box, bytes: Uint8Array): void {
  const address = library._malloc(bytes.length);
  if (address === 0) throw new Error('out of memory');
  library.HEAPU8.set(bytes, address);
  const box = [lengths.map(BigInt), start.map(BigInt), start.map(() => 1n)] as const;
  const [count, offset, steps] = lengths.length === 0 ? [null, null, null] : box;
  const status = library[`${direction}_dataset_data`](file.file_id, path, count, offset, steps, BigInt(address));
  bytes.set(library.HEAPU8.subarray(address, address + bytes.length));
  library._free(address);
  if (status < 0) throw new Error('a transfer failed');
}

function addressOf(path: string): string {
  return Buffer.from(library.create_object_reference(file.file_id, path)).toString('hex');
}

const operations = {
  /** Opens a file for reading, and lists the names at its top. */
  open(path: string): string[] {
    file = new h5wasm.File((allowedPath = path), 'r');
    return file.keys();
  },

  /** What lies at `path`, with those of the `wanted` attributes that it has. */
  describe(path: string, wanted: string[]): Entity {
    const found = file.get(path);
    // The library complains of a link that leads nowhere, which harms nothing else in the file.
    if (diagnostics !== '' && file.get_link(path)) {
      diagnostics = '';
      return { attributes: {}, other: { kind: 'a broken link', isNumeric: false } };
    }
    if (found instanceof h5wasm.ExternalLink) {
      return { attributes: {}, other: { kind: `a link into the file ${found.filename}`, isNumeric: true } };
    }
    if (!(found instanceof h5wasm.Dataset || found instanceof h5wasm.Group)) {
      return { attributes: {}, other: { kind: 'a named type', isNumeric: false } };
    }
    const all = wanted.length > 0 ? found.attrs : {};
    const attributes: Record<string, string> = {};
    for (const key of wanted) {
      const attribute = all[key];
      if (!attribute || attribute.metadata.size * attribute.metadata.total_size > MAX_ATTRIBUTE_BYTES) continue;
      attributes[key] = JSON.stringify(attribute.json_value).replace(/["[\]]/g, '');
    }
    if (found instanceof h5wasm.Group) return { attributes, members: found.keys(), address: addressOf(path) };
    return { attributes, ...describeDataset(found.metadata, found.filters) };
  },

  /** The path that the one reference in `box` leads to, which is in `group`. */
  follow(path: string, box: Box, group: string): string {
    const { ref_type: type, size, shape } = library.get_dataset_metadata(file.file_id, path);
    if (type !== 'object' || shape?.length !== box.start.length) throw new Error('a list of references is not one');
    pathsByAddress ??= new Map(
      library.get_names(file.file_id, group, false).map((name) => [addressOf(`${group}/${name}`), `${group}/${name}`]),
    );
    const target = pathsByAddress.get(Buffer.from(operations.read(path, box, size)).toString('hex'));
    if (target === undefined) throw new Error('a reference leads nowhere');
    return target;
  },

  /** A box's stored numbers, little-endian. */
  read(path: string, box: Box, byteLength: number): Uint8Array {
    const bytes = new Uint8Array(byteLength);
    transfer('get', path, box, bytes);
    return bytes;
  },

  /** Makes a file of one contiguous dataset, of which only the first element is written. */
  create(path: string, { name, shape, dtype, attributes }: NewDataset, firstElement: Uint8Array): void {
    // The oldest structures, which the HDF5 in every MATLAB since 7.3 reads.
    file = new h5wasm.File((allowedPath = path), 'w', { libver: ['earliest', 'v108'] });
    const lengths = shape.map(BigInt);
    const metadata = { ...h5wasm.dtype_to_metadata(typeOf(dtype)), shape: lengths, maxshape: lengths };
    // h5wasm writes all values as it creates a dataset. Given none, it complains and leaves the dataset unwritten.
    library.create_dataset(file.file_id, `/${name}`, 0n, metadata);
    diagnostics = '';
    const dataset = file.get(name) as h5wasm.Dataset;
    for (const [key, value] of Object.entries(attributes)) {
      dataset.create_attribute(key, value, [], typeof value === 'string' ? `A${value.length}` : '<i');
    }
    transfer('set', `/${name}`, { start: shape.map(() => 0), lengths: shape.map(() => 1) }, firstElement);
    file.close();
  },
};

/** The innermost cause in the first error stack, whose lines read `#000: FILE line N in FUNCTION(): CAUSE`. */
function rootCause(): string | undefined {
  const [, stack = ''] = diagnostics.split('HDF5-DIAG');
  return [...stack.matchAll(/\(\): (.*)/g)].at(-1)?.[1]?.replace(/[^ -~]/g, '?');
}

function answer({ operation, args }: Request): Reply {
  try {
    const result = (operations[operation] as (...args: unknown[]) => unknown)(...args);
    return diagnostics === '' ? { result } : { failure: rootCause() ?? 'unknown failure' };
  } catch (error) {
    return { failure: rootCause() ?? toError(error).message };
  }
}

serve(
  (request) => answer(request as Request),
  (reply) => ('result' in reply && reply.result instanceof Uint8Array ? [reply.result.buffer as ArrayBuffer] : []),
);
