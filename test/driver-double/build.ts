// Compiles the driver test double. Each output is named by a hash of its inputs.
import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { lacks, root } from '../support/environment.js';

const sources = join(root, 'test/driver-double');
export const headers = join(root, '.toolchain/headers/targets/x86_64-linux/include');
const cache = join(root, 'node_modules/.cache/pinlane-double');

export const MINGW = 'x86_64-w64-mingw32-gcc';

const EVERY_BUILD = ['-O2', '-Wall', '-fno-strict-aliasing'];
/** Each operation rounds as it is written, in the mode of the moment, and loops over lanes use the host's vectors. */
const INTERPRETER = [
  '-march=native',
  '-fwrapv',
  '-ffp-contract=off',
  '-frounding-math',
  '-fno-math-errno',
  '-fno-trapping-math',
  '-fvect-cost-model=dynamic',
];

/** What this machine lacks for a build, or false. */
export function missingForBuild(): string | false {
  if (process.platform !== 'linux' || process.arch !== 'x64') return 'needs Linux on x86-64';
  if (!existsSync(join(headers, 'nvml.h'))) return 'needs the CUDA headers: run scripts/toolchain.sh';
  return lacks('gcc', 'flock');
}

function sourcesIn(folder: string): string[] {
  const names = readdirSync(folder).sort();
  return names.filter((name) => name.endsWith('.c')).map((name) => join(folder, name));
}

/** The text of a source file, and of all that it includes in quotes. */
function withIncludes(path: string, seen = new Set<string>()): string {
  if (seen.has(path)) return '';
  seen.add(path);
  const text = readFileSync(path, 'utf8');
  const included = [...text.matchAll(/^\s*#include "(.+)"/gm)].map((match) => join(dirname(path), match[1]!));
  return text + included.map((file) => withIncludes(file, seen)).join('');
}

/** Runs a compiler unless its output is there already. Processes that race wait for the first. */
export function compile(name: string, command: string[], files: string[], input = ''): string {
  const contents = JSON.stringify([command, input, files.map((file) => withIncludes(file))]);
  const output = join(cache, `${createHash('sha256').update(contents).digest('hex').slice(0, 16)}-${name}`);
  if (existsSync(output)) return output;
  mkdirSync(cache, { recursive: true });
  const once = 'test -e "$0" || { "$@" -o "$0.part" && mv "$0.part" "$0"; }';
  const { status, stderr } = spawnSync('flock', [`${output}.lock`, 'sh', '-c', once, output, ...command], {
    input,
    encoding: 'utf8',
  });
  if (status !== 0) throw new Error(`Could not build ${name}:\n${stderr}`);
  return output;
}

function buildInterpreter(command: string[], included: string[] = []): string {
  const files = sourcesIn(join(sources, 'ptx'));
  // The compiler does not read this. It keeps a build from being used on another kind of processor.
  const features = /^flags.*/m.exec(readFileSync('/proc/cpuinfo', 'utf8'))?.[0];
  const flags = [...INTERPRETER, ...included.flatMap((file) => ['-include', file]), '-r'];
  return compile('interpreter.o', [...command, ...flags, ...files], [...files, ...included], features);
}

function buildWith(name: string, command: string[], system: string, linked: string[]): string {
  const files = [...sourcesIn(sources), ...sourcesIn(join(sources, system))];
  return compile(name, [...command, '-isystem', headers, ...files, ...linked], files);
}

export function buildDriver(): string {
  const command = ['gcc', ...EVERY_BUILD, '-fPIC', '-fvisibility=hidden'];
  // The state must outlive any one thread's handle on the library.
  const library = ['-shared', '-Wl,-Bsymbolic,-z,defs,-z,nodelete', '-lm', '-ldl', '-pthread'];
  return buildWith('driver.so', command, 'linux', [buildInterpreter(command), ...library]);
}

/** A file that gives a DLL its own name, and any exports that are listed. */
function definitions(name: string, exported: string[] = []): string {
  const text = [`LIBRARY ${name}`, 'EXPORTS', ...exported, ''].join('\n');
  return compile(`${name}.def`, ['sh', '-c', 'cat >"$1"'], [], text);
}

/** The files to be named nvcuda.dll and nvml.dll. The second forwards to the first, which has the state. */
export function buildWindowsDriver(): Record<string, string> {
  const command = [MINGW, ...EVERY_BUILD, '-D__USE_MINGW_ANSI_STDIO'];
  // gcc cannot align Windows' stack for wide vectors.
  const interpreter = buildInterpreter(
    [...command, '-Wa,-muse-unaligned-vector-move'],
    [join(sources, 'windows/heap.h')],
  );
  const library = ['-shared', '-static', '-Wl,--export-all-symbols', definitions('nvcuda.dll'), '-lpthread', '-lntdll'];
  const driver = buildWith('nvcuda.dll', command, 'windows', [interpreter, ...library]);
  const symbols = execFileSync('x86_64-w64-mingw32-nm', ['--extern-only', '--format=just-symbols', driver], {
    encoding: 'utf8',
  }).split('\n');
  const exported = symbols
    .filter((symbol) => symbol.startsWith('nvml'))
    .map((symbol) => `${symbol} = nvcuda.${symbol}`);
  const nvml = compile('nvml.dll', [MINGW, '-shared', definitions('nvml.dll', exported)], []);
  return { 'nvcuda.dll': driver, 'nvml.dll': nvml };
}
