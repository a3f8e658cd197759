/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
// `load`, `save` and `saveImage` as users call them: within the host's memory, of which the formats know nothing.
import { checkArgumentCount } from '../core/arguments.js';
import { invalidArgument } from '../core/errors.js';
import type { HostArray } from '../core/host-array.js';
import { DeviceArray } from '../device/device-array.js';
import { checkHostRoom } from '../device/host-memory.js';
import * as formats from '../formats/index.js';

/** Reads an array into host memory, in C order. The format comes from the file's content, not from its name. */
export async function load(path: string, options: formats.LoadOptions = {}): Promise<formats.LoadedArray> {
  checkArgumentCount('load', arguments, 2);
  return formats.load(path, options, checkHostRoom);
}

/**
 * Writes an array, or several by name, in the format that the path's extension names. An existing file is replaced,
 * and only once the new one is whole and synced. Leave the data unchanged until the promise settles.
 */
export async function save(path: string, arrays: formats.Savable, options: formats.SaveOptions = {}): Promise<void> {
  checkArgumentCount('save', arguments, 3);
  if (arrays instanceof DeviceArray) throw invalidArgument('save takes host arrays. Pass it await a.download().');
  await formats.save(path, arrays, options, checkHostRoom);
}

/**
 * Writes a PNG with one pixel for each value of an array of rows by columns, or from RGB or RGBA bytes. NaN is
 * transparent. An existing file is replaced as by `save`.
 */
export async function saveImage(path: string, array: HostArray, options: formats.ImageOptions = {}): Promise<void> {
  checkArgumentCount('saveImage', arguments, 3);
  if (array instanceof DeviceArray) throw invalidArgument('saveImage takes a host array. Pass it await a.download().');
  await formats.saveImage(path, array, options);
}
