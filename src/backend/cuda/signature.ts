// A kernel's arguments go by name, and are packed as the kernel's own signature says.

export const FIELD_BYTES = 8;

/** An address counts as an integer. */
export type Field = 'integer' | 'double' | Signature | readonly Field[];

/** The fields of a struct, in their order in memory. */
export interface Signature {
  readonly [name: string]: Field;
}

export type Argument = number | bigint | boolean | Arguments | readonly Argument[];

export interface Arguments {
  readonly [name: string]: Argument;
}

/** Writes a value at `offset`, and returns the offset after it. */
export type Packer = (memory: DataView, offset: number, value: unknown) => number;

function integerPacker(path: string): Packer {
  return (memory, offset, value) => {
    const integer = typeof value === 'boolean' ? Number(value) : value;
    if (typeof integer === 'bigint') {
      memory.setBigInt64(offset, integer, true);
    } else if (typeof integer === 'number' && Number.isInteger(integer)) {
      memory.setUint32(offset, integer >>> 0, true);
      memory.setInt32(offset + 4, Math.floor(integer / 2 ** 32), true);
    } else {
      throw new TypeError(`${path} must be an integer, not ${String(value)}.`);
    }
    return offset + FIELD_BYTES;
  };
}

function doublePacker(path: string): Packer {
  return (memory, offset, value) => {
    if (typeof value !== 'number') throw new TypeError(`${path} must be a number, not ${String(value)}.`);
    memory.setFloat64(offset, value, true);
    return offset + FIELD_BYTES;
  };
}

/** The packer throws for a value that lacks a field or has one too many. `path` names the field in that error. */
export function packerOf(path: string, field: Field): Packer {
  if (field === 'integer') return integerPacker(path);
  if (field === 'double') return doublePacker(path);
  const parts = Object.entries(field).map(([name, part]) => ({ name, pack: packerOf(`${path}.${name}`, part) }));
  return (memory, offset, value) => {
    const given = Object.keys(value ?? {});
    if (given.length !== parts.length) {
      throw new TypeError(`${path} takes {${Object.keys(field).join(', ')}}, not {${given.join(', ')}}.`);
    }
    for (const { name, pack } of parts) offset = pack(memory, offset, (value as Arguments)[name]);
    return offset;
  };
}
