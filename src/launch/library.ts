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
  capture: { folder: 'shim', purpose: 'Recording a program', otherwise: 'Pipe raw frames in instead.' },
  cuda: { folder: 'cuda', purpose: 'Watching another program', otherwise: 'A Node script can be profiled anywhere.' },
} as const;
export type NativeLibrary = keyof typeof NATIVE_LIBRARIES;

/** Each library has a folder of that name for what differs. */
export const SYSTEMS = ['linux', 'windows'] as const;
export type System = (typeof SYSTEMS)[number];

/** The programs that Windows needs besides, each from the folder of its name in native/. */
export const WINDOWS_TOOLS = ['launcher', 'lines'] as const;
export type WindowsTool = (typeof WINDOWS_TOOLS)[number];

/** Binding within the library keeps a hook's address ours, even where the program defines a function of its name. */
export const NATIVE_FLAGS = ['-std=gnu17', '-O2', '-fPIC', '-shared', '-fvisibility=hidden', '-Wl,-Bsymbolic'];

export const inPackage = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const prebuiltName = (library: NativeLibrary, system: System): string =>
  `${library}-${system}-x64.${system === 'linux' ? 'so' : 'dll'}`;

export const findWindowsTool = (tool: WindowsTool): string => inPackage(`prebuilt/${tool}-windows-x64.exe`);

function filesOf(library: NativeLibrary, system: System = 'linux'): string[] {
  const isWanted = (file: string): boolean =>
    /\.[ch]$/.test(file) && !SYSTEMS.some((other) => other !== system && dirname(file) === other);
  return [NATIVE_LIBRARIES[library].folder, 'shared'].flatMap((name) => {
    const folder = inPackage(`native/${name}`);
    const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter(isWanted);
    return names.sort().map((file) => join(folder, file));
  });
}

export function sourcesOf(library: NativeLibrary, system: System = 'linux'): string[] {
  return filesOf(library, system).filter((path) => path.endsWith('.c'));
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
  const shipped = (system: System): string => inPackage(`prebuilt/${prebuiltName(library, system)}`);
  if (process.platform === 'linux') return processor === 'x64' ? shipped('linux') : build(library, processor);
  if (process.platform === 'win32' && processor === 'x64') return shipped('windows');
  const { purpose, otherwise } = NATIVE_LIBRARIES[library];
  throw unsupported(`${purpose} needs Linux, or Windows on x86-64. ${otherwise}`);
}
