import { checkChoice, checkOptions, show } from '../core/arguments.js';
import { checkDType, type TypedArray } from '../core/dtype.js';
import { invalidArgument, PinlaneError } from '../core/errors.js';
import { bytesOf, checkHostArray, isTypedArray, type HostArray } from '../core/host-array.js';
import { checkShape } from '../core/shape.js';
import type {
  ArrayLayout,
  ArrayWriter,
  OutputFormat,
  OutputRequest,
  StartedOutput,
  ValueWriter,
} from './array-file.js';
import type { RoomCheck } from './array-file.js';
import { checkElementRange } from './element-range.js';
import { outputFormat, outputOrders } from './output-formats.js';
import { Output } from './output.js';
import { discardTemporary, SpillFiles } from './temporary-file.js';
import { hasTwoOrders, reverseAxes } from './transpose.js';

export interface SaveOptions {
  /** The array's name, in a format that has names; others ignore it. */
  key?: string;
  /** Deflates the values, in a format that can. */
  compress?: boolean;
  /** Samples a second, for a WAV file. By default the array's own `rate`, as `load` gives it. */
  rate?: number;
}

/** One array, or several by name. */
export type Savable = HostArray | TypedArray | Readonly<Record<string, HostArray | TypedArray>>;

/** A file of arrays that is being written. */
interface ArrayFile extends Pick<ArrayWriter, 'commit' | 'abort'> {
  readonly writers: readonly (ArrayLayout & ValueWriter)[];
}

function checkRequest(path: string, format: OutputFormat, request: OutputRequest): OutputRequest {
  checkOptions('createArray', request, ['shape', 'dtype', 'order', 'key', 'compress', 'rate']);
  const { key, compress, rate } = request;
  if (key !== undefined && typeof key !== 'string') throw invalidArgument(`A key is a name, not ${show(key)}.`);
  if (compress && !format.compresses)
    throw invalidArgument(`${path} cannot be compressed. Write an .npz or .mat file instead.`);
  const order = checkChoice(`The order of ${path}`, request.order, format.orders);
  return {
    shape: checkShape(request.shape),
    dtype: checkDType(request.dtype),
    order,
    key,
    rate,
    compress: Boolean(compress),
  };
}

/** The life of a file: writes, then one `commit` or `abort`. A failed write makes `commit` fail too. */
function manageWrites(
  path: string,
  layouts: readonly ArrayLayout[],
  output: StartedOutput,
  ends: { publish: () => Promise<void>; release: () => Promise<void> },
): ArrayFile {
  let writes: Promise<unknown> = Promise.resolve();
  let failure: { error: unknown } | undefined;
  let ending: Promise<void> | undefined;
  let isAborted = false;
  const ended = (): PinlaneError =>
    new PinlaneError('DISPOSED', `Cannot write ${path} after ${isAborted ? 'abort' : 'commit'}().`);
  const complete = async (): Promise<void> => {
    try {
      await writes;
      if (failure) throw failure.error;
      await output.finish?.();
      await ends.publish();
    } catch (error) {
      throw isAborted ? ended() : error;
    } finally {
      await ends.release();
    }
  };
  const writers = layouts.map((layout, index): ArrayLayout & ValueWriter => ({
    shape: layout.shape,
    dtype: layout.dtype,
    order: layout.order,
    plain: output.writers[index]!.plain,
    async write(firstElement, bytes) {
      if (ending) throw ended();
      checkElementRange(layout, firstElement, bytes);
      const written = output.writers[index]!.write(firstElement, bytes);
      const settled = written.catch((error: unknown) => (failure ??= { error }));
      writes = writes.then(() => settled);
      await written;
    },
  }));
  return {
    writers,
    commit: () => (ending ? Promise.reject(ended()) : (ending = complete())),
    async abort() {
      isAborted = true;
      // Closing the files also cuts short a commit that is still packing.
      const released = writes.then(ends.release);
      await Promise.allSettled([released, (ending ??= released)]);
    },
  };
}

async function createArrayFile(destination: string | Output, given: readonly OutputRequest[]): Promise<ArrayFile> {
  const path = destination instanceof Output ? destination.name : destination;
  const format = outputFormat(path);
  const requests = given.map((request) => checkRequest(path, format, request));
  const target = destination instanceof Output ? destination : await Output.replacing(path);
  const file = await target.createDraft();
  const spills = new SpillFiles(target.folder);
  const release = async (): Promise<void> => {
    await Promise.all([discardTemporary(file), spills.close()]);
  };
  try {
    const output = await format.start(file, requests, spills.create);
    return manageWrites(path, requests, output, { publish: () => target.publish(file), release });
  } catch (error) {
    await release();
    throw error;
  }
}

/** Starts an array of any size, to be written in pieces. Nothing under its name changes before `commit`. */
export async function createArray(destination: string | Output, request: OutputRequest): Promise<ArrayWriter> {
  const { writers, ...ends } = await createArrayFile(destination, [request]);
  return { ...writers[0]!, ...ends };
}

function isArray(value: unknown): boolean {
  return isTypedArray(value) || isTypedArray((value as Partial<HostArray> | null | undefined)?.data);
}

/** The arrays by name, where `source` is several. `{ data }` alone is one array, and `{ data, times }` are two. */
function namedArrays(source: unknown): [string, unknown][] | undefined {
  if (typeof source !== 'object' || source === null || isTypedArray(source) || Array.isArray(source)) return undefined;
  const { data, shape, dtype } = source as Record<string, unknown>;
  const entries = Object.entries(source);
  const describesData = [shape, dtype].some((value) => value !== undefined && !isArray(value));
  const hasOthers = entries.some(([key, value]) => isArray(value) && !(key === 'data' && isTypedArray(value)));
  return hasOthers && !(isTypedArray(data) && describesData) ? entries : undefined;
}

function checkNamed([key, source]: [string, unknown]): HostArray & { key: string } {
  if (isArray(source)) return { ...checkHostArray(source), key };
  throw invalidArgument(`${show(key)} must be a typed array or { data, shape, dtype }, not ${show(source)}.`);
}

/** Writes arrays whole, and replaces any file of that name. */
export async function save(
  path: string,
  source: Savable,
  options: SaveOptions = {},
  checkRoom?: RoomCheck,
): Promise<void> {
  checkOptions('save', options, ['key', 'compress', 'rate']);
  const named = namedArrays(source);
  if (named && options.key !== undefined)
    throw invalidArgument('These arrays have their names already. Leave out key.');
  const arrays = named?.map(checkNamed) ?? [{ ...checkHostArray(source), key: options.key }];
  const { compress, rate = (source as { rate?: number }).rate } = options;
  const order = outputOrders(path)[0]!;
  const file = await createArrayFile(
    path,
    arrays.map(({ shape, dtype, key }) => ({ shape, dtype, order, key, compress, rate })),
  );
  try {
    for (const [index, { data, shape, dtype }] of arrays.entries()) {
      if (order === 'F' && hasTwoOrders(shape)) checkRoom?.(data.byteLength);
      await file.writers[index]!.write(
        0,
        order === 'C' ? bytesOf(data) : await reverseAxes(bytesOf(data), shape, dtype),
      );
    }
    await file.commit();
  } finally {
    await file.abort();
  }
}
