// Tells a file's format from its first bytes.
import type { PinlaneError } from '../core/errors.js';
import { KiB } from '../core/size.js';
import type { InputFormat } from './array-file.js';
import { readBytes } from './byte-source.js';
import { csvInput } from './csv/read.js';
import { badFile } from './file-errors.js';
import { hdf5Input } from './hdf5/read.js';
import { mat4Input } from './mat/read-4.js';
import { mat5Input } from './mat/read-5.js';
import { mat73Input } from './mat/read-73.js';
import { npyInput } from './npy.js';
import { npzInput } from './npz.js';
import type { OpenFile } from './open-file.js';
import { wavInput } from './wav.js';

/** Formats with a magic number at their start come first: values that follow may look like anything. */
const BINARY_FORMATS: readonly InputFormat[] = [
  npyInput,
  npzInput,
  wavInput,
  mat4Input,
  mat5Input,
  mat73Input,
  hdf5Input,
];
const HEAD_BYTES = 64 * KiB;

/** Files that people take for one of ours, by their start, and what to do with each. */
const NEAR_MISSES: readonly (readonly [RegExp, string])[] = [
  [
    /^(Octave-1-[LB]|# Created by Octave|# name: \S+\s+# type: )/,
    "in Octave's own format. Save it with -v7: save('-v7', 'data.mat')",
  ],
  [/^(\xff\xfe|\xfe\xff)/, 'UTF-16 text. Save it as UTF-8, which a spreadsheet calls "CSV UTF-8"'],
  // eslint-disable-next-line no-control-regex -- These magic numbers have control bytes.
  [/^\x1f\x8b\x08/, 'packed by gzip. Unpack it first'],
  [/^\xd0\xcf.\xe0/, 'an Office document. Save its sheet as CSV'],
  [/^.\x45\xdf\xa3/, 'a recording, not an array. pinlane verify says what it holds'],
  [/^(fLaC|OggS|ID3[^ -~]|FORM.{4}AIF)/s, 'sound in another format than WAV. Convert it, for example with ffmpeg'],
];

export function readHead(file: OpenFile): Promise<Buffer> {
  return readBytes(file, 0, Math.min(HEAD_BYTES, file.size));
}

export function binaryFormat(head: Buffer): InputFormat | undefined {
  return BINARY_FORMATS.find((format) => format.recognizes(head));
}

function unknownFormat(file: OpenFile): PinlaneError {
  const titles = [...new Set([...BINARY_FORMATS, csvInput].map(({ title }) => title))].join(', ');
  const what = file.size === 0 ? 'empty' : 'of an unknown format';
  return badFile(file.name, `it is ${what}. These are read: ${titles}, and raw binary with --dtype and --shape.`);
}

export async function inputFormat(file: OpenFile): Promise<InputFormat> {
  const head = await readHead(file);
  const format = binaryFormat(head);
  if (format) return format;
  const nearMiss = NEAR_MISSES.find(([start]) => start.test(head.toString('latin1', 0, 256)));
  if (nearMiss) throw badFile(file.name, `it is ${nearMiss[1]}.`);
  if (csvInput.recognizes(head)) return csvInput;
  throw unknownFormat(file);
}
