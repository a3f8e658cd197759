import { checkChoice, checkOptions, show } from '../core/arguments.js';
import { checkDType, type TypedArray } from '../core/dtype.js';
import { invalidArgument, PinlaneError } from '../core/errors.js';
import { bytesOf, checkHostArray, type HostArray } from '../core/host-array.js';
import { checkShape } from '../core/shape.js';
import type { ArrayLayout, ArrayWriter, OutputFormat, OutputRequest, StartedOutput } from './array-file.js';
import { checkElementRange } from './element-range.js';
import { outputFormat, outputOrders } from './output-formats.js';
import { Output } from './output.js';
import { discardTemporary, SpillFiles } from './temporary-file.js';
import { reverseAxes } from './transpose.js';

export interface SaveOptions {
  /** The array's name, in a format that has names; others ignore it. */
  key?: string;
  /** Deflates the values, in a format that can. */
  compress?: boolean;
}

function checkRequest(path: string, format: OutputFormat, request: OutputRequest): OutputRequest {
  checkOptions('createArray', request, ['shape', 'dtype', 'order', 'key', 'compress']);
  const { key, compress } = request;
  if (key !== undefined && typeof key !== 'string') throw invalidArgument(`A key is a name, not ${show(key)}.`);
  if (compress && !format.compresses)
    throw invalidArgument(`${path} cannot be compressed. Write an .npz or .mat file instead.`);
  const order = checkChoice(`The order of ${path}`, request.order, format.orders);
  return {
    shape: checkShape(request.shape),
    dtype: checkDType(request.dtype),
    order,
    key,
    compress: Boolean(compress),
  };
}

/** The life of a writer: writes, then one `commit` or `abort`. A failed write makes `commit` fail too. */
function manageWriter(
  path: string,
  layout: ArrayLayout,
  output: StartedOutput,
  ends: { publish: () => Promise<void>; release: () => Promise<void> },
): ArrayWriter {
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
  return {
    shape: layout.shape,
    dtype: layout.dtype,
    order: layout.order,
    plain: output.plain,
    async write(firstElement, bytes) {
      if (ending) throw ended();
      checkElementRange(layout, firstElement, bytes);
      const written = output.write(firstElement, bytes);
      const settled = written.catch((error: unknown) => (failure ??= { error }));
      writes = writes.then(() => settled);
      await written;
    },
    commit: () => (ending ? Promise.reject(ended()) : (ending = complete())),
    async abort() {
      isAborted = true;
      // Closing the files also cuts short a commit that is still packing.
      const released = writes.then(ends.release);
      await Promise.allSettled([released, (ending ??= released)]);
    },
  };
}

/** Starts an array of any size, to be written in pieces. Nothing under its name changes before `commit`. */
export async function createArray(destination: string | Output, options: OutputRequest): Promise<ArrayWriter> {
  const path = destination instanceof Output ? destination.name : destination;
  const format = outputFormat(path);
  const request = checkRequest(path, format, options);
  const target = destination instanceof Output ? destination : await Output.replacing(path);
  const file = await target.createDraft();
  const spills = new SpillFiles(target.folder);
  const release = async (): Promise<void> => {
    await Promise.all([discardTemporary(file), spills.close()]);
  };
  try {
    const output = await format.start(file, request, spills.create);
    return manageWriter(path, request, output, { publish: () => target.publish(file), release });
  } catch (error) {
    await release();
    throw error;
  }
}

/**
 * Writes an array in the format that the path's extension names. An existing file is replaced, and only once the
 * new one is whole and synced. Leave the data unchanged until the promise settles.
 */
export async function save(path: string, array: HostArray | TypedArray, options: SaveOptions = {}): Promise<void> {
  checkOptions('save', options, ['key', 'compress']);
  const { data, shape, dtype } = checkHostArray(array);
  const order = outputOrders(path)[0]!;
  const writer = await createArray(path, { shape, dtype, order, key: options.key, compress: options.compress });
  try {
    await writer.write(0, order === 'C' ? bytesOf(data) : await reverseAxes(bytesOf(data), shape, dtype));
    await writer.commit();
  } finally {
    await writer.abort();
  }
}
