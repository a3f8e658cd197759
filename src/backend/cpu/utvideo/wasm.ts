import { readPrebuilt } from '../../../core/prebuilt.js';
import { roundUp } from '../../../core/size.js';

const WASM_PAGE_BYTES = 65536;
/** The kernels' vectors run past both ends of what they are given. */
const MARGIN = 64;

export interface Exports {
  memory: { buffer: ArrayBuffer; grow(pages: number): number };
  __heap_base: { value: number };
}

// Node's types leave WebAssembly out.
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object) => { exports: Exports };
};

/** A private instance of a prebuilt module. */
export function instantiate(name: string): Exports {
  return new WebAssembly.Instance(new WebAssembly.Module(readPrebuilt(name))).exports;
}

/** Lays out the module's heap, once. The `byteOffset` of each region is its pointer. */
export function layOut<Name extends string>(module: Exports, sizes: Record<Name, number>): Record<Name, Uint8Array> {
  let end = module.__heap_base.value;
  const places = Object.entries<number>(sizes).map(([name, bytes]) => {
    const start = roundUp(end + MARGIN, MARGIN);
    end = start + bytes;
    return { name, start, bytes };
  });
  module.memory.grow(Math.ceil((end + MARGIN) / WASM_PAGE_BYTES));
  const regions = places.map(({ name, start, bytes }) => [name, new Uint8Array(module.memory.buffer, start, bytes)]);
  return Object.fromEntries(regions) as Record<Name, Uint8Array>;
}
