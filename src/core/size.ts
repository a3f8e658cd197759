import { show } from './arguments.js';
import { invalidArgument } from './errors.js';

/** Bytes, or text such as `'512MiB'` or `'4 GB'`. */
export type Size = number | string;

export const KiB = 2 ** 10;
export const MiB = 2 ** 20;
export const GiB = 2 ** 30;

const SIZE_PATTERN = /^\s*(\d+\.?\d*(?:e\+?\d+)?|\.\d+)\s*(?:([kmgt])(i)?)?b?\s*$/i;

/** kB, MB, GB and TB are powers of 1000; KiB, MiB, GiB and TiB are powers of 1024. */
export function parseSize(what: string, size: unknown): number {
  let bytes = typeof size === 'number' ? size : NaN;
  const match = typeof size === 'string' ? SIZE_PATTERN.exec(size) : null;
  if (match) {
    const [, amount, prefix, binary] = match;
    const power = prefix ? 'kmgt'.indexOf(prefix.toLowerCase()) + 1 : 0;
    bytes = Number(amount) * (binary ? 1024 : 1000) ** power;
  }
  if (bytes >= 0 && Number.isFinite(bytes)) return Math.round(bytes);
  throw invalidArgument(`${what} must be a number of bytes or a size such as '512MiB' or '4 GB', not ${show(size)}.`);
}

/** Three significant digits in decimal units, such as `1.05 GB`. */
export function formatSize(bytes: number): string {
  const units = ['kB', 'MB', 'GB', 'TB', 'PB'];
  if (Math.abs(bytes) < 1000) return `${bytes} B`;
  let value = bytes / 1000;
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  return `${value.toPrecision(3)} ${units[unit]!}`;
}

export function roundUp(value: number, multiple: number): number {
  return Math.ceil(value / multiple) * multiple;
}

export function roundDown(value: number, multiple: number): number {
  return Math.floor(value / multiple) * multiple;
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}

/** How many of `count` things go in a piece, with pieces of equal size so that the last one wastes little. */
export function pieceSize(count: number, most: number): number {
  return Math.ceil(count / Math.ceil(count / Math.max(1, Math.floor(most))));
}
