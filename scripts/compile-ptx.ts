import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Nvrtc } from '#lib/backend/cuda/nvrtc.js';
import { signatureLines } from './kernel-signatures.js';

/** The oldest cards that pinlane runs on. The driver compiles the PTX for the card that it finds. */
const FLAGS = ['--gpu-architecture=compute_60', '--std=c++17', '--device-as-default-execution-space'];

/** Indentation, padding after an opcode and spaces between operands: a sixth of the text. */
const LAYOUT_ONLY = /^\s+|(?<= )\t|(?<=,) /gm;

/** Compiles each `kernels/cuda/NAME.cu` to `NAME.ptx`, with the NVRTC that `scripts/toolchain.sh` installs. */
export function compilePtxKernels(root: string): Map<string, Buffer> {
  process.env['PINLANE_NVRTC_LIBRARY'] = join(root, '.toolchain/nvrtc/lib/libnvrtc.so.12');
  const nvrtc = new Nvrtc(12000);
  const folder = join(root, 'kernels/cuda');
  const read = (name: string): string => readFileSync(join(folder, name), 'utf8');
  const files = readdirSync(folder);
  const compile = (file: string): Buffer => {
    const ptx = nvrtc.compile({ source: read(file), file, flags: FLAGS }).ptx.replace(LAYOUT_ONLY, '');
    return Buffer.from(ptx + signatureLines(join(folder, file), ptx));
  };
  const sources = files.filter((name) => name.endsWith('.cu'));
  return new Map(sources.map((file) => [`${basename(file, '.cu')}.ptx`, compile(file)]));
}
