// A thread's one WebAssembly memory. Each reserves 10 GB of addresses, so all kernels share it, while any is loaded.
import { PinlaneError, unsupported } from '../../../core/errors.js';
import { readPrebuilt } from '../../../core/prebuilt.js';
import { ARENA_BYTES, type Offset } from '../../../kernel/cpu/arena.js';
import type { KernelFunctions } from '../../../kernel/cpu/generate.js';
import type { Address } from '../../address.js';
import { addressOf, isAddressSpaceLimited } from '../../os.js';
import { windowOn, Windows } from './windows.js';

const WASM_PAGE_BYTES = 65536;

/** Two axes at once. Steps are in bytes, but for those of a counter's values. */
export type Move = (
  to: Offset,
  toRow: number,
  toColumn: number,
  from: number,
  fromRow: number,
  fromColumn: number,
  rows: number,
  columns: number,
) => void;

/** The exports of `kernels/wasm/tiles.c`. The numbers in their names are item sizes. */
interface TileFunctions {
  readonly memory: { readonly buffer: ArrayBuffer; grow(pages: number): number };
  readonly [move: `move${number}`]: Move;
  readonly [pick: `pick${number}`]: (to: Offset, from: Offset, indices: Offset, count: number, least: number) => void;
  readonly count: Move;
  runLength(indices: Offset, count: number): number;
  findRange(range: Offset, indices: Offset, count: number): void;
}

interface Wasm {
  Module: new (code: Uint8Array) => object;
  Instance: new (module: object, imports?: object) => { exports: unknown };
}

// TypeScript declares WebAssembly only together with the DOM. It is absent under `--jitless`.
declare const WebAssembly: Wasm | undefined;

function wasm(): Wasm {
  if (typeof WebAssembly !== 'undefined') return WebAssembly;
  throw unsupported(
    'Computing on the CPU needs WebAssembly, which this Node has turned off. Run it without --jitless.',
  );
}

export function compile(code: Uint8Array): object {
  return new (wasm().Module)(code);
}

let tilesModule: object | undefined;

function instantiateTiles(): TileFunctions {
  tilesModule ??= compile(readPrebuilt('tiles.wasm'));
  try {
    const tiles = new (wasm().Instance)(tilesModule).exports as TileFunctions;
    tiles.memory.grow((ARENA_BYTES - tiles.memory.buffer.byteLength) / WASM_PAGE_BYTES);
    return tiles;
  } catch (cause) {
    if (!(cause instanceof RangeError)) throw cause;
    if (isAddressSpaceLimited()) {
      throw unsupported(
        'Computing on the CPU needs a WebAssembly memory, which reserves more addresses than ulimit -v allows. ' +
          'Run Node with --disable-wasm-trap-handler.',
      );
    }
    throw new PinlaneError('OUT_OF_MEMORY', "Out of host memory for the CPU's kernels. Free some memory.", { cause });
  }
}

export class Arena {
  private static current: Arena | undefined;
  readonly tiles = instantiateTiles();
  readonly view = new DataView(this.tiles.memory.buffer);
  readonly address: Address = addressOf(this.view);
  readonly window = windowOn(this.tiles.memory.buffer, this.address);
  readonly windows = new Windows();
  private kernels = 0;

  /** Gives a kernel's module the memory of this thread, until `leave`. */
  static admit(module: object): { arena: Arena; functions: KernelFunctions } {
    const arena = Arena.current ?? new Arena();
    const { exports } = new (wasm().Instance)(module, { env: { memory: arena.tiles.memory } });
    arena.kernels++;
    Arena.current = arena;
    return { arena, functions: exports as KernelFunctions };
  }

  leave(): void {
    if (--this.kernels === 0) Arena.current = undefined;
  }
}
