import { checkChoice, checkOptions, show } from '../../core/arguments.js';
import { isComplex, type TypedArray } from '../../core/dtype.js';
import { invalidArgument } from '../../core/errors.js';
import { bytesOf, checkHostArray, typedView, type HostArray } from '../../core/host-array.js';
import { formatShape } from '../../core/shape.js';
import { checkPath } from '../open-file.js';
import { Output } from '../output.js';
import { COLORMAPS, levelOf, paletteOf, type Colormap } from './colormaps.js';
import { encodePng, type Pixels } from './png.js';

export interface ImageOptions {
  /** By default `viridis`. */
  colormap?: Colormap;
  /** The values that get the first and the last colour. By default the least and the greatest that are finite. */
  range?: readonly [low: number, high: number];
}

export function checkImageOptions({ colormap, range }: ImageOptions): void {
  if (colormap !== undefined) checkChoice('colormap', colormap, COLORMAPS);
  const given: unknown = range;
  if (given === undefined) return;
  if (!(Array.isArray(given) && given.length === 2 && given.every(Number.isFinite) && given[0] < given[1])) {
    throw invalidArgument(`range must be two finite numbers, the lower one first, not ${show(range)}.`);
  }
}

function survey(values: TypedArray): { finite: [number, number]; hasNaN: boolean } {
  let [low, high, hasNaN] = [Infinity, -Infinity, false];
  for (const each of values) {
    const value = Number(each);
    hasNaN ||= Number.isNaN(value);
    if (!Number.isFinite(value)) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return { finite: low <= high ? [low, high] : [0, 0], hasNaN };
}

function colouredPixels({ data, shape, dtype }: HostArray, { colormap = 'viridis', range }: ImageOptions): Pixels {
  if (isComplex(dtype)) throw invalidArgument(`saveImage takes real values, not ${dtype}. Pass their abs or angle.`);
  const [height, width] = shape as [number, number];
  const bytes = bytesOf(data);
  // Values that came as raw bytes need not be aligned.
  const values = data instanceof Uint8Array ? typedView(dtype, new Uint8Array(bytes).buffer) : data;
  const { finite, hasNaN } = survey(values);
  const [low, high] = range ?? finite;
  const palette = paletteOf(colormap);
  const channels = hasNaN ? 4 : 3;
  function fillRow(row: number, into: Uint8Array): void {
    into.fill(0);
    for (let column = 0, at = 0; column < width; column++, at += channels) {
      const value = Number(values[row * width + column]);
      if (Number.isNaN(value)) continue;
      const colour = 3 * levelOf(value, low, high);
      for (let part = 0; part < 3; part++) into[at + part] = palette[colour + part]!;
      if (hasNaN) into[at + 3] = 255;
    }
  }
  return { width, height, channels, fillRow };
}

function pixelsOf(array: HostArray, options: ImageOptions): Pixels {
  const { data, shape, dtype } = array;
  const [height = 0, width = 0, channels] = shape;
  if (shape.length === 2 && data.length > 0) return colouredPixels(array, options);
  if (shape.length !== 3 || data.length === 0 || (channels !== 3 && channels !== 4) || dtype !== 'uint8') {
    throw invalidArgument(
      `saveImage takes rows by columns of values, or rows by columns by 3 or 4 of uint8, with at least one pixel. ` +
        `This array is ${formatShape(shape)} ${dtype}.`,
    );
  }
  if (options.colormap !== undefined || options.range !== undefined) {
    throw invalidArgument('These pixels have their colours already. Leave out colormap and range.');
  }
  const rowBytes = width * channels;
  const fillRow = (row: number, into: Uint8Array): void =>
    into.set(bytesOf(data).subarray(row * rowBytes, (row + 1) * rowBytes));
  return { width, height, channels, fillRow };
}

export async function saveImage(path: string, source: HostArray, options: ImageOptions): Promise<void> {
  checkOptions('saveImage', options, ['colormap', 'range']);
  checkImageOptions(options);
  if (!/\.png$/i.test(checkPath(path))) throw invalidArgument(`saveImage writes PNG. End the name ${path} with .png.`);
  const pixels = pixelsOf(checkHostArray(source), options);
  const output = await Output.replacing(path);
  await output.write((draft) => draft.append(encodePng(pixels)));
}
