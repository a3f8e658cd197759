// The code and the memory of a plan, which all of its threads share.
import { PinlaneError, unsupported } from '../../../core/errors.js';
import { collectGarbage } from '../../../core/garbage.js';
import { readPrebuilt } from '../../../core/prebuilt.js';
import { formatSize, MiB } from '../../../core/size.js';
import type { Address } from '../../address.js';
import type { Precision } from '../../fft.js';
import { addressOf, addressSpace, preferHugePages } from '../../os.js';
import { WASM_PAGE_BYTES } from './layout.js';

interface Memory {
  readonly buffer: SharedArrayBuffer;
}

export interface Home {
  readonly precision: Precision;
  readonly module: object;
  readonly memory: Memory;
  /** Where offset 0 lies in the process. */
  readonly address: Address;
}

// TypeScript declares WebAssembly only together with the DOM. It is absent under `--jitless`.
declare const WebAssembly:
  | {
      Module: new (code: Uint8Array) => object;
      Memory: new (limits: { initial: number; maximum: number; shared: true }) => Memory;
    }
  | undefined;

/**
 * V8 takes shared memory to weigh nothing, so it is told when to collect. Until then a released memory keeps gigabytes
 * of addresses, and its pages too where the OS cannot take them back.
 */
const MOST_ABANDONED = { memories: 256, bytes: 64 * MiB };

const modules: Partial<Record<Precision, object>> = {};
let abandoned = { memories: 0, bytes: 0 };

export function createHome(precision: Precision, bytes: number): Home {
  if (typeof WebAssembly === 'undefined') {
    throw unsupported(
      'The FFT on the CPU needs WebAssembly, which this Node has turned off. Run it without --jitless.',
    );
  }
  if (abandoned.memories >= MOST_ABANDONED.memories || abandoned.bytes >= MOST_ABANDONED.bytes) {
    abandoned = { memories: 0, bytes: 0 };
    collectGarbage();
  }
  const module = (modules[precision] ??= new WebAssembly.Module(readPrebuilt(`fft-${precision}.wasm`)));
  const pages = bytes / WASM_PAGE_BYTES;
  try {
    const memory = new WebAssembly.Memory({ initial: pages, maximum: pages, shared: true });
    const address = addressOf(new Uint8Array(memory.buffer, 0, 1));
    preferHugePages(address, bytes);
    return { precision, module, memory, address };
  } catch (cause) {
    if (!(cause instanceof RangeError)) throw cause;
    const message =
      `Out of host memory for an FFT plan of ${formatSize(bytes)}. Free some memory or transform shorter lines. ` +
      'Under a limit on address space (ulimit -v), run Node with --disable-wasm-trap-handler.';
    throw new PinlaneError('OUT_OF_MEMORY', message, { cause });
  }
}

/** Gives the pages back now where the OS allows, not at some later collection. Nothing may touch them afterwards. */
export function releaseHome({ address, memory }: Home): void {
  abandoned.memories++;
  if (addressSpace) addressSpace.decommit(address, memory.buffer.byteLength);
  else abandoned.bytes += memory.buffer.byteLength;
}
