// The libraries that go inside other programs: where each is, or how it is built for another processor.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { toError, unsupported } from '../core/errors.js';
import { warnOnce } from '../core/warning.js';

export const NATIVE_LIBRARIES = {
  capture: { folder: 'shim', elsewhere: 'Recording a program needs Linux. Pipe raw frames in instead.' },
  cuda: { folder: 'cuda', elsewhere: 'Watching another program needs Linux. A Node script can be profiled anywhere.' },
} as const;
export type NativeLibrary = keyof typeof NATIVE_LIBRARIES;

/** Binding within the library keeps a hook's address ours, even where the program defines a function of its name. */
export const NATIVE_FLAGS = ['-std=gnu17', '-O2', '-fPIC', '-shared', '-fvisibility=hidden', '-Wl,-Bsymbolic'];

export const inPackage = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const prebuiltName = (library: NativeLibrary): string => `${library}-linux-x64.so`;

function filesOf(library: NativeLibrary): string[] {
  return [NATIVE_LIBRARIES[library].folder, 'shared'].flatMap((name) => {
    const folder = inPackage(`native/${name}`);
    const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) => /\.[ch]$/.test(file));
    return names.sort().map((file) => join(folder, file));
  });
}

export function sourcesOf(library: NativeLibrary): string[] {
  return filesOf(library).filter((path) => path.endsWith('.c'));
}

/** Compiles a library into the user's cache, unless these sources have been compiled before. */
function build(library: NativeLibrary, processor: string): string {
  const hash = createHash('sha256');
  for (const path of filesOf(library)) hash.update(readFileSync(path));
  const cache = process.env['XDG_CACHE_HOME'] || join(homedir(), '.cache');
  const built = join(cache, 'pinlane', `${library}-${processor}-${hash.digest('hex').slice(0, 16)}.so`);
  if (existsSync(built)) return built;

  const lack = `pinlane has no ready-made ${library} library for ${processor}`;
  const partial = `${built}.${process.pid}`;
  try {
    mkdirSync(dirname(built), { recursive: true });
    const flags = [...NATIVE_FLAGS, ...sourcesOf(library), '-ldl', '-pthread', '-o', partial];
    const { error, status, stderr } = spawnSync('cc', flags, { encoding: 'utf8' });
    if (status !== 0) throw error ?? new Error(stderr.trim());
    renameSync(partial, built);
  } catch (error) {
    const advice = "Install a C compiler and glibc's headers, and check that XDG_CACHE_HOME can be written.";
    throw unsupported(`${lack}, and cannot build one with cc: ${toError(error).message}. ${advice}`);
  }
  warnOnce(built, `${lack}, so it has built ${built} with cc. This happens once.`);
  return built;
}

export function findLibrary(library: NativeLibrary, processor: string = process.arch): string {
  if (process.platform !== 'linux') throw unsupported(NATIVE_LIBRARIES[library].elsewhere);
  return processor === 'x64' ? inPackage(`prebuilt/${prebuiltName(library)}`) : build(library, processor);
}
