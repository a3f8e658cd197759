// The library that is preloaded into the program: where it is, and the variables that load it.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { toError, unsupported } from '../../core/errors.js';
import { warnOnce } from '../../core/warning.js';

export const PREBUILT_SHIM = 'capture-linux-x64.so';
/** Binding within the library keeps a hook's address ours, even where the program defines a function of its name. */
export const SHIM_FLAGS = ['-std=gnu17', '-O2', '-fPIC', '-shared', '-fvisibility=hidden', '-Wl,-Bsymbolic'];
/** LD_PRELOAD is split at the first two, and expands the third. It has no quoting. */
export const UNFIT_FOR_PRELOAD = /[\s:$]/;

const inPackage = (path: string): string => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

function shimFiles(): string[] {
  const folder = inPackage('native/shim');
  return readdirSync(folder)
    .sort()
    .map((name) => join(folder, name));
}

export function shimSources(): string[] {
  return shimFiles().filter((path) => path.endsWith('.c'));
}

/** Compiles the shim into the user's cache, unless these sources have been compiled before. */
function buildShim(processor: string): string {
  const hash = createHash('sha256');
  for (const path of shimFiles()) hash.update(readFileSync(path));
  const cache = process.env['XDG_CACHE_HOME'] || join(homedir(), '.cache');
  const shim = join(cache, 'pinlane', `capture-${processor}-${hash.digest('hex').slice(0, 16)}.so`);
  if (existsSync(shim)) return shim;

  const lack = `pinlane has no ready-made capture library for ${processor}`;
  const partial = `${shim}.${process.pid}`;
  try {
    mkdirSync(dirname(shim), { recursive: true });
    const flags = [...SHIM_FLAGS, ...shimSources(), '-ldl', '-pthread', '-o', partial];
    const { error, status, stderr } = spawnSync('cc', flags, { encoding: 'utf8' });
    if (status !== 0) throw error ?? new Error(stderr.trim());
    renameSync(partial, shim);
  } catch (error) {
    const advice = "Install a C compiler and glibc's headers, and check that XDG_CACHE_HOME can be written.";
    throw unsupported(`${lack}, and cannot build one with cc: ${toError(error).message}. ${advice}`);
  }
  warnOnce(shim, `${lack}, so it has built ${shim} with cc. This happens once.`);
  return shim;
}

export function findShim(processor: string = process.arch): string {
  if (process.platform !== 'linux') throw unsupported('Recording a program needs Linux. Pipe raw frames in instead.');
  return processor === 'x64' ? inPackage(`prebuilt/${PREBUILT_SHIM}`) : buildShim(processor);
}

/** `folder` takes a link to the shim where its own path cannot stand in LD_PRELOAD. */
export function withShim(
  environment: NodeJS.ProcessEnv,
  shim: string,
  { folder, socket }: { folder: string; socket: string },
): NodeJS.ProcessEnv {
  const preloaded = UNFIT_FOR_PRELOAD.test(shim) ? join(folder, 'capture.so') : shim;
  if (preloaded !== shim) symlinkSync(shim, preloaded);
  const sanitizerOptions = ['verify_asan_link_order=0', environment['ASAN_OPTIONS']];
  return {
    ...environment,
    // First, so that an overlay in front of the picture stays out of the recording.
    LD_PRELOAD: [preloaded, environment['LD_PRELOAD']].filter(Boolean).join(':'),
    // AddressSanitizer would refuse to start behind a preloaded library.
    ASAN_OPTIONS: sanitizerOptions.filter(Boolean).join(':'),
    PINLANE_CAPTURE_LIBRARY: shim,
    PINLANE_CAPTURE_SOCKET: socket,
  };
}
