import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';

const FLAGS = [
  '--target=wasm32',
  '-std=c17',
  '-O3',
  '-msimd128',
  '-mbulk-memory',
  '-ffreestanding',
  '-nostdlib',
  '-Wall',
  '-Wextra',
  '-Werror',
  '-Wl,--no-entry',
  '-Wl,--strip-all',
  '-Wl,--export=__heap_base',
];

/** The threads of an FFT plan share its memory, and are each given a stack in it. */
const FFT_FLAGS = [
  '-matomics',
  '-mmutable-globals',
  '-Wl,--import-memory,--shared-memory,--max-memory=4294967296',
  '-Wl,--export=__stack_pointer,-z,stack-size=0',
];

/** Compiles each `kernels/wasm/NAME.c` to `NAME.wasm`. The compiler's version is fixed so that the bytes are too. */
export function compileWasmKernels(root: string): Map<string, Buffer> {
  const folder = join(root, 'kernels/wasm');
  const sources = readdirSync(folder).filter((name) => name.endsWith('.c'));
  const flagsFor = (source: string): string[] => (source.startsWith('fft-') ? [...FLAGS, ...FFT_FLAGS] : FLAGS);
  const compile = (source: string): Buffer =>
    execFileSync('clang-16', [...flagsFor(source), source, '-o', '-'], { cwd: folder });
  return new Map(sources.map((source) => [`${basename(source, '.c')}.wasm`, compile(source)]));
}
