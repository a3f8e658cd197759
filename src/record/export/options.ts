import { basename, dirname, extname, join, sep } from 'node:path';
import { checkBoolean, checkChoice, checkOptions, show } from '../../core/arguments.js';
import { checkCallback, checkSignal } from '../../core/callbacks.js';
import { invalidArgument } from '../../core/errors.js';
import { checkPath } from '../../formats/open-file.js';
import { ALPHA_MODES, type AlphaMode } from '../matroska/tags.js';
import { checkFps } from '../options.js';

export interface ExportProgress {
  frames: number;
  totalFrames: number;
  /** Written so far. */
  bytes: number;
}

export interface ExportOptions {
  /** Seconds from the start of the take, rounded to the nearest frame. */
  from?: number;
  /** The same for the end. The frame that starts there is left out. */
  to?: number;
  /** The output's frames a second, as for `record`. By default the take's. */
  fps?: number | string;
  /** What the output's pixels are; `'straight'` by default. */
  alpha?: AlphaMode;
  /** What the take's pixels are. By default what the take says, or else `'straight'`. */
  takeAlpha?: AlphaMode;
  /** Replaces an existing output. For a sequence that is every file that the pattern fits. */
  force?: boolean;
  onProgress?: (progress: ExportProgress) => void;
  signal?: AbortSignal;
}

function checkSeconds(what: string, value: unknown): number {
  if (typeof value === 'number' && Number.isFinite(value) && value >= 0) return value;
  throw invalidArgument(`${what} must be a number of seconds from 0 up, not ${show(value)}.`);
}

export function checkExportOptions(options: ExportOptions): void {
  checkOptions('exportTake', options, ['from', 'to', 'fps', 'alpha', 'takeAlpha', 'force', 'onProgress', 'signal']);
  const from = checkSeconds('from', options.from ?? 0);
  if (options.to !== undefined && checkSeconds('to', options.to) <= from) {
    throw invalidArgument(`to must be later than from, and ${options.to} s is not later than ${from} s.`);
  }
  if (options.fps !== undefined) checkFps(options.fps);
  checkChoice('alpha', options.alpha ?? 'straight', ALPHA_MODES);
  checkChoice('takeAlpha', options.takeAlpha ?? 'straight', ALPHA_MODES);
  checkBoolean('force', options.force ?? false);
  checkCallback('onProgress', options.onProgress);
  checkSignal(options.signal);
}

/** The names of a sequence's files: `before`, a number of at least `digits` digits, and `after`. */
export interface Pattern {
  readonly folder: string;
  readonly before: string;
  readonly digits: number;
  readonly after: string;
}

export type Target =
  | { readonly format: 'png'; readonly name: string; readonly pattern: Pattern }
  | { readonly format: 'prores'; readonly name: string };

/** What an output's name asks for. A folder stands for a sequence in it. */
export function parseTarget(output: string): Target {
  if (checkPath(output) === '-')
    throw invalidArgument('An export cannot go to standard output. Name a folder or a .mov file.');
  const isFolder =
    output.endsWith('/') || output.endsWith(sep) || (extname(output) === '' && !basename(output).includes('%'));
  const name = isFolder ? join(output, '%06d.png') : output;
  const [, before, digits, after] = /^([^%]*)%(0\d|01\d)?d([^%]*\.png)$/i.exec(basename(name)) ?? [];
  if (before !== undefined && after !== undefined) {
    return { format: 'png', name, pattern: { folder: dirname(name), before, digits: Number(digits ?? 1), after } };
  }
  if (/\.mov$/i.test(name)) return { format: 'prores', name };
  throw invalidArgument(
    `Cannot export to ${output}. Name a PNG sequence with a place for the frame's number, such as frames/%06d.png, ` +
      'a folder with a / at its end, or a .mov file for ProRes 4444.',
  );
}
