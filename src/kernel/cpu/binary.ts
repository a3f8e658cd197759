// WebAssembly's binary format.

export type Bytes = readonly number[];

export const I32 = 0x7f;
export const VECTOR = 0x7b;
export const NO_RESULT = 0x40;

export function unsigned(value: number): Bytes {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...unsigned(value >>> 7)];
}

export function signed(value: number): Bytes {
  return value >= -0x40 && value < 0x40 ? [value & 0x7f] : [(value & 0x7f) | 0x80, ...signed(value >> 7)];
}

/** It takes 32-bit integers, and returns nothing. */
export interface WasmFunction {
  readonly name: string;
  readonly parameters: number;
  /** The declarations of its locals, and then its code. */
  readonly body: Bytes;
}

const HEADER = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
const SECTION = { types: 1, imports: 2, functions: 3, globals: 6, exports: 7, code: 10 };
const FUNCTION_TYPE = 0x60;
const MEMORY_OF_ANY_SIZE = [2, 0, 0];
const EXPORTED_FUNCTION = 0;
const MUTABLE = 1;
const VECTOR_CONSTANT = [0xfd, 12];
const END = 0x0b;

function sized(bytes: Bytes): Bytes {
  return unsigned(bytes.length).concat(bytes);
}

function text(name: string): Bytes {
  return sized([...new TextEncoder().encode(name)]);
}

function section(id: number, entries: readonly Bytes[]): Bytes {
  return [id].concat(sized(unsigned(entries.length).concat(...entries)));
}

/** A module that imports `env.memory`, exports all of its functions, and has a global for each of `vectors`. */
export function encodeModule(functions: readonly WasmFunction[], vectors: readonly Bytes[]): Uint8Array {
  const types = functions.map(({ parameters }) => [FUNCTION_TYPE, ...sized(Array<number>(parameters).fill(I32)), 0]);
  const globals = vectors.map((bytes) => [VECTOR, MUTABLE, ...VECTOR_CONSTANT, ...bytes, END]);
  const exports = functions.map(({ name }, index) => [...text(name), EXPORTED_FUNCTION, ...unsigned(index)]);
  const indices = functions.map((_, index) => unsigned(index));
  const bodies = functions.map(({ body }) => sized(body));
  return new Uint8Array(
    HEADER.concat(
      section(SECTION.types, types),
      section(SECTION.imports, [[...text('env'), ...text('memory'), ...MEMORY_OF_ANY_SIZE]]),
      section(SECTION.functions, indices),
      section(SECTION.globals, globals),
      section(SECTION.exports, exports),
      section(SECTION.code, bodies),
    ),
  );
}
