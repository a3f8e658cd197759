// Whether `pinlane profile` takes its first word as a Node script, or as any other program.
import { accessSync, closeSync, constants, existsSync, openSync, readSync, statSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { findProgram, hasProgramEnding } from '../../launch/windows/find-program.js';

const SCRIPT_NAME = /\.[cm]?[jt]sx?$/i;
const SCRIPT_LINE = /^#![^\n]*[\s/]node(js)?(\s|$)/;

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function firstLineOf(path: string): string {
  const head = Buffer.alloc(256);
  try {
    const file = openSync(path, 'r');
    readSync(file, head);
    closeSync(file);
  } catch {
    // A program may be run without being read.
  }
  return head.toString('latin1');
}

/** The program to run for a word, or undefined where that names a script. */
export function programNamed(word: string): string | undefined {
  if (SCRIPT_NAME.test(word)) return undefined;
  const bare = basename(word) === word;
  if (process.platform === 'win32')
    return hasProgramEnding(word) || findProgram(word) || (bare && !existsSync(word)) ? word : undefined;
  const onPath =
    bare && (process.env['PATH'] ?? '').split(delimiter).some((folder) => isExecutable(join(folder, word)));
  if (!existsSync(word)) return bare ? word : undefined;
  if (statSync(word).isDirectory()) {
    const isPackage = ['package.json', 'index.js'].some((name) => existsSync(join(word, name)));
    return onPath && !isPackage ? word : undefined;
  }
  if (!isExecutable(word) || SCRIPT_LINE.test(firstLineOf(word))) return undefined;
  return bare && !onPath ? `./${word}` : word;
}
