// Compiles the driver test double. Each output is named by a hash of its inputs.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { lacks, root } from '../support/environment.js';

const sources = join(root, 'test/driver-double');
export const headers = join(root, '.toolchain/headers/targets/x86_64-linux/include');
const cache = join(root, 'node_modules/.cache/pinlane-double');

const EVERY_BUILD = ['-O2', '-Wall', '-fPIC', '-fvisibility=hidden', '-fno-strict-aliasing'];
// The state must outlive any one thread's handle on the library.
const LIBRARY = ['-shared', '-Wl,-Bsymbolic,-z,defs,-z,nodelete'];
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
  if (status !== 0) throw new Error(`The driver test double could not build ${name}:\n${stderr}`);
  return output;
}

function buildInterpreter(): string {
  const files = sourcesIn(join(sources, 'ptx'));
  // The compiler does not read this. It keeps a build from being used on another kind of processor.
  const features = /^flags.*/m.exec(readFileSync('/proc/cpuinfo', 'utf8'))?.[0];
  return compile('interpreter.o', ['gcc', ...EVERY_BUILD, ...INTERPRETER, '-r', ...files], files, features);
}

export function buildDriver(): string {
  const files = sourcesIn(sources);
  const flags = ['-fcx-limited-range', ...EVERY_BUILD, ...LIBRARY, '-isystem', headers];
  return compile('driver.so', ['gcc', ...flags, ...files, buildInterpreter(), '-lm', '-ldl', '-pthread'], files);
}
