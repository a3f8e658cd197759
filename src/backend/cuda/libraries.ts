import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import koffi from 'koffi';
import { toError } from '../../core/errors.js';
import { libraryFolders, libraryNames, type NvidiaLibrary } from './library-places.js';

export interface LoadedLibrary {
  /** The path or name that loaded. */
  readonly path: string;
  readonly handle: ReturnType<typeof koffi.load>;
}

export function overrideVariable(library: NvidiaLibrary): string {
  return `PINLANE_${library.toUpperCase()}_LIBRARY`;
}

function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** The paths that match a pattern, higher versions first. */
function expand(pattern: string): string[] {
  if (!pattern.includes('*')) return [pattern];
  const [head = '', tail] = basename(pattern).split('*');
  return expand(dirname(pattern)).flatMap((parent) => {
    if (tail === undefined) return [join(parent, head)];
    const names = entriesOf(parent).filter((name) => name.startsWith(head) && name.endsWith(tail));
    return names.sort((a, b) => b.localeCompare(a, 'en', { numeric: true })).map((name) => join(parent, name));
  });
}

/** The names for the system's loader to find, then the files in the usual folders; or only the user's own choice. */
export function* libraryCandidates(library: NvidiaLibrary, names = libraryNames(library)): Generator<string> {
  const chosen = process.env[overrideVariable(library)];
  if (chosen) {
    yield chosen;
    return;
  }
  yield* names.filter((name) => !name.includes('*'));
  const folders = new Set(libraryFolders().flatMap(expand));
  for (const name of names)
    yield* [...folders].flatMap((folder) => expand(join(folder, name))).filter((path) => existsSync(path));
}

/** The library, or the reason why it did not load. */
export function loadLibrary(library: NvidiaLibrary, names = libraryNames(library)): LoadedLibrary | string {
  let reason = `${names.join(', ')} not found`;
  for (const path of libraryCandidates(library, names)) {
    try {
      return { path, handle: koffi.load(path) };
    } catch (error) {
      if (!names.includes(path)) reason = `${path} did not load: ${toError(error).message}`;
    }
  }
  return reason;
}

/** What decides the version of a toolkit library that can serve. */
export interface ToolkitTarget {
  readonly driverVersion: number;
  /** Such as 70 for compute capability 7.0. */
  readonly architecture: number;
}

/** Loads a library of the toolkit, whose first name is that of CUDA 13, unless the driver or the card is too old for it. */
export function loadToolkitLibrary(library: NvidiaLibrary, target: ToolkitTarget): LoadedLibrary | string {
  const tooOld = target.architecture < 75 ? 'card' : target.driverVersion < 13000 && 'driver';
  const loaded = loadLibrary(library, libraryNames(library).slice(tooOld ? 1 : 0));
  const explains = typeof loaded === 'string' && tooOld && !process.env[overrideVariable(library)];
  return explains ? `${loaded}; the ${tooOld} is too old for that of CUDA 13` : loaded;
}

/** The status of a function that its library lacks. */
export const MISSING_FUNCTION = -1;

/** A foreign function that returns a status. Handles, addresses and sizes go as numbers; pointers as typed arrays. */
export type StatusFunction = (...args: unknown[]) => number;

/** Binds `symbol: 'parameter types'` pairs. Each is looked up on first use, as old libraries lack some. */
export function bindStatusFunctions<Name extends string>(
  { handle }: LoadedLibrary,
  signatures: Readonly<Record<Name, string>>,
): Record<Name, StatusFunction> {
  const functions = {} as Record<Name, StatusFunction>;
  for (const name of Object.keys(signatures) as Name[]) {
    functions[name] = (...args) => {
      try {
        functions[name] = handle.func(`int ${name}(${signatures[name]})`);
      } catch {
        functions[name] = () => MISSING_FUNCTION;
      }
      return functions[name](...args);
    };
  }
  return functions;
}

/** The text up to the first zero byte. */
export function cString(bytes: Buffer): string {
  const end = bytes.indexOf(0);
  return bytes.toString('utf8', 0, end < 0 ? bytes.length : end);
}
