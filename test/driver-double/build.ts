// Compiles the driver test double and host builds of CUDA kernels. Each output is named by a hash of its inputs.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { lacks, root } from '../support/environment.js';

const sources = join(root, 'test/driver-double');
export const headers = join(root, '.toolchain/headers/targets/x86_64-linux/include');
const cache = join(root, 'node_modules/.cache/pinlane-double');

const EVERY_BUILD = ['-fPIC', '-fvisibility=hidden', '-fno-strict-aliasing'];
// The state must outlive any one thread's handle on the library.
const LIBRARY = ['-shared', '-Wl,-Bsymbolic,-z,defs,-z,nodelete'];
const KERNEL = ['-std=c++17', '-O1', '-w', '-fwrapv', '-fno-exceptions', '-fno-ipa-reference', '-mtls-dialect=gnu2'];
/** These make a kernel call the hooks in `emulator/checks.c`. No sanitizer's own library is linked. */
const KERNEL_CHECKS = [
  '-fsanitize=kernel-address,alignment,bounds,integer-divide-by-zero',
  '-fno-sanitize-recover=alignment,bounds,integer-divide-by-zero',
  '--param=asan-instrumentation-with-call-threshold=0',
];

/** What this machine lacks for a build, or false. */
export function missingForBuild(): string | false {
  if (process.platform !== 'linux' || process.arch !== 'x64') return 'needs Linux on x86-64';
  if (!existsSync(join(headers, 'nvml.h'))) return 'needs the CUDA headers: run scripts/toolchain.sh';
  return lacks('gcc', 'g++', 'flock');
}

function filesIn(folder: string, extension: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  return names.filter((name) => name.endsWith(extension)).map((name) => join(folder, name));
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

export function buildDriver(): string {
  const files = filesIn(sources, '.c');
  const flags = ['-O2', '-Wall', '-fcx-limited-range', ...EVERY_BUILD, ...LIBRARY, '-isystem', headers];
  return compile('driver.so', ['gcc', ...flags, ...files, '-lm', '-ldl', '-pthread'], files);
}

function buildKernelRuntime(): string {
  const files = filesIn(join(sources, 'emulator'), '.c');
  return compile('runtime.o', ['gcc', '-O2', '-Wall', '-fcf-protection=none', ...EVERY_BUILD, '-r', ...files], files);
}

/** Builds the entries that the PTX names from their source, and returns the library's path. */
export function buildKernels(sourcePath: string, ptxPath: string): string {
  const language = join(sources, 'emulator/cuda-language.h');
  const entries = [...readFileSync(ptxPath, 'utf8').matchAll(/\.entry\s+(\w+)/g)].map((match) => match[1]!);
  const name = basename(sourcePath, '.cu');
  const flags = [...KERNEL, ...KERNEL_CHECKS, ...EVERY_BUILD, '-include', language, '-include', sourcePath];
  const table = entries.map((entry) => `EMULATE(${entry})\n`).join('');
  const object = compile(`${name}.o`, ['g++', ...flags, '-c', '-x', 'c++', '-'], [language, sourcePath], table);
  return compile(`${name}.so`, ['gcc', ...LIBRARY, object, buildKernelRuntime(), '-lm'], []);
}

/** Every shipped PTX file, with its source. */
export function shippedKernels(): { sourcePath: string; ptxPath: string }[] {
  return filesIn(join(root, 'prebuilt'), '.ptx').map((ptxPath) => ({
    sourcePath: join(root, 'kernels/cuda', `${basename(ptxPath, '.ptx')}.cu`),
    ptxPath,
  }));
}
