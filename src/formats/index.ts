export type { ArrayInfo, ArrayReader, ArrayWriter, FormatName, Order, PlainRegion } from './array-file.js';
export { outputOrders } from './output-formats.js';
export { Output } from './output.js';
export { info, type FileInfo, type ListedArray, type ListedOther } from './info.js';
export type { RawDType } from './raw.js';
export { load, openArray, type LoadedArray, type LoadOptions, type OpenArrayOptions } from './read-array.js';
export { createArray, save, type Savable, type SaveOptions } from './write-array.js';
export { openWavStream, type WavStream } from './wav-stream.js';
