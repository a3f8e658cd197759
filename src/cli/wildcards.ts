// Windows shells, and quotes anywhere, hand a pattern over as it was typed.
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { PinlaneError } from '../core/errors.js';

/** A path that exists beats a pattern. */
export function isPattern(text: string): boolean {
  return /[*?[]/.test(text) && !existsSync(text);
}

async function expand(pattern: string): Promise<string[]> {
  const { glob } = await import('tinyglobby');
  const names = [];
  let folder = pattern;
  for (; isPattern(folder); folder = dirname(folder)) names.unshift(basename(folder));
  // Only what a shell takes for a wildcard is one.
  const escaped = names.join('/').replace(/[(){}|+@]|^!/g, '\\$&');
  const options = { cwd: folder, expandDirectories: false, caseSensitiveMatch: process.platform !== 'win32' };
  const found = await glob(escaped, options);
  if (found.length === 0) throw new PinlaneError('IO', `There is no such file as ${pattern}. Check the path.`);
  return found.sort().map((name) => join(folder, name));
}

export async function expandWildcards(texts: readonly string[]): Promise<string[]> {
  return (await Promise.all(texts.map(async (text) => (isPattern(text) ? expand(text) : [text])))).flat();
}
