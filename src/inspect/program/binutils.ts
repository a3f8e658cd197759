// Lines and names of compiled code, from binutils, which comes with every compiler on Linux. On Windows,
// native/lines stands in for addr2line.
import { spawnSync } from 'node:child_process';
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { normalize } from 'node:path';
import { GiB, KiB } from '../../core/size.js';
import { findWindowsTool } from '../../launch/library.js';
import type { LoggedFrame } from './log-file.js';

/** One function, or one that was inlined in it. What is not known is empty. */
export interface CodePlace {
  function: string;
  /** `path:line`. */
  line: string;
}

const PATIENCE_MS = 60_000;

/** Undefined where the tool is missing. */
function runTool(name: string, args: string[], lines: string[]): string[] | undefined {
  // Nothing is to be fetched from a server of debug information.
  const env = { ...process.env, DEBUGINFOD_URLS: '' };
  const { error, stdout } = spawnSync(name, args, {
    input: `${lines.join('\n')}\n`,
    encoding: 'utf8',
    env,
    maxBuffer: GiB / 4,
    timeout: PATIENCE_MS,
  });
  return error && (error as NodeJS.ErrnoException).code === 'ENOENT'
    ? undefined
    : ((stdout as string | null) ?? '').split('\n');
}

export function demangle(names: readonly string[]): Map<string, string> {
  const mangled = names.filter((name) => name.startsWith('_Z'));
  const plain = mangled.length > 0 ? runTool('c++filt', ['-p', '--no-recurse-limit'], mangled) : [];
  return new Map(mangled.map((name, index) => [name, plain?.[index] || name]));
}

export function isUnchanged({ path, bytes, modified }: LoggedFrame['module']): boolean {
  try {
    const { size, mtimeMs } = statSync(path);
    return size === bytes && Math.floor(mtimeMs / 1000) === modified;
  } catch {
    return false;
  }
}

/** In a stripped file, addr2line names the nearest exported function, which is seldom the right one. */
function hasSymbolTable({ path, bytes }: LoggedFrame['module']): boolean {
  const tail = Buffer.alloc(Math.min(bytes, 64 * KiB));
  const file = openSync(path, 'r');
  readSync(file, tail, 0, tail.length, bytes - tail.length);
  closeSync(file);
  return tail.includes('.symtab\0');
}

/** For each return address, the places of its call, innermost first. Undefined without addr2line. */
export function placesIn(module: LoggedFrame['module'], returns: readonly number[]): CodePlace[][] | undefined {
  const calls = returns.map((address) => `0x${(address - 1).toString(16)}`);
  const output =
    process.platform === 'win32'
      ? runTool(findWindowsTool('lines'), [normalize(module.path)], calls)
      : runTool('addr2line', ['-a', '-f', '-i', '-C', '-e', module.path], calls);
  if (!output) return undefined;
  const places: CodePlace[][] = [];
  const named = output.length > 1 && hasSymbolTable(module);
  for (let at = 0; at + 1 < output.length; at += 2) {
    if (/^0x[0-9a-f]+$/.test(output[at]!)) places.push([]);
    if (/^0x[0-9a-f]+$/.test(output[at]!)) at++;
    const line = /^(?!\?\?).*:[1-9]\d*(?= \(|$)/.exec(output[at + 1] ?? '')?.[0] ?? '';
    places.at(-1)?.push({ function: (line || named) && output[at] !== '??' ? output[at]! : '', line });
  }
  return places;
}
