// Builds one entry of a module: arithmetic, and what a GPU adds to it.
import type { Machine } from '../arithmetic.js';
import { unsupported } from '../../core/errors.js';
import { PtxArithmetic } from './arithmetic.js';
import { PTX_TYPES } from './code.js';
import { BITS, literal, type Operand } from './operand.js';

export const WARP = 32;
const MOST_PARAMETER_BYTES = 4096;

export type ParameterType = Exclude<Machine, 'bool'>;

export interface Parameter {
  readonly name: string;
  readonly type: ParameterType;
}

export interface Entry {
  readonly name: string;
  readonly threads: number;
  /** In the order of the text. */
  readonly parameters: readonly Parameter[];
  readonly text: string;
  /** Of shared memory that each launch asks for. */
  readonly sharedBytes?: number;
}

/** What one value is in memory. Narrow integers are extended as they are read. */
export type Cell = 's8' | 'u8' | 's16' | 'u16' | ParameterType;

/** An `i64` address is one in global memory, and an `i32` one in shared memory. */
export interface Access {
  readonly cell: Cell;
  readonly address: Operand;
  /** In bytes. */
  readonly offset?: number;
  /** Where this fails, nothing is touched, and a load gives zeros. */
  readonly onlyIf?: Operand;
  readonly caching?: Caching;
}

/** A hint for values that pass `once` and should be the first to leave the cache, or that another block wrote. */
export type Caching = 'once' | 'shared';

const CACHE_OPERATORS: Readonly<Record<Caching, string>> = { once: '.cs', shared: '.cg' };

function heldAs(cell: Cell): ParameterType {
  return cell === 's8' || cell === 'u8' || cell === 's16' || cell === 'u16' ? 'i32' : cell;
}

function listOf(values: readonly Operand[]): string {
  return values.length === 1 ? values[0]!.text : `{${values.map(({ text }) => text).join(', ')}}`;
}

function placeOf({ address, offset }: Access): string {
  return `[${address.text}${offset ? `+${offset}` : ''}]`;
}

export class Builder extends PtxArithmetic {
  /** For the compiler, before the body. */
  protected readonly directives: string[] = [];
  private readonly parameters = new Map<string, Parameter & { readonly value: Operand }>();
  private readonly sharedDeclarations: string[] = [];

  constructor(
    private readonly name: string,
    /** In each block. */
    readonly threads: number,
  ) {
    super();
  }

  /** Its first use adds it to the signature. */
  parameter(name: string, type: ParameterType): Operand {
    if (!this.parameters.has(name)) this.parameters.set(name, { name, type, value: this.register(type) });
    return this.parameters.get(name)!.value;
  }

  thread(): Operand {
    return this.compute('i32', 'mov.u32', { text: '%tid.x' });
  }

  block(dimension: 'x' | 'y'): Operand {
    return this.compute('i32', 'mov.u32', { text: `%ctaid.${dimension}` });
  }

  /** The address of new shared memory, aligned for any access. */
  shared(bytes: number): Operand {
    const name = `shared${this.sharedDeclarations.length}`;
    this.sharedDeclarations.push(`.shared .align 16 .b8 ${name}[${bytes}];`);
    return this.compute('i32', 'mov.u32', { text: name });
  }

  /** The address of item `index`, which may be negative. */
  item(base: Operand, index: Operand, itemBytes: number): Operand {
    if (base.type === index.type || index.known !== undefined) {
      return this.multiplyAdd(this.convert(index, base.type), itemBytes, base);
    }
    return this.add(base, this.compute('i64', 'mul.wide.s32', index, literal('i32', itemBytes)));
  }

  private memoryOpcode(verb: 'ld' | 'st', { cell, address, onlyIf, caching }: Access, count: number): string {
    const guard = onlyIf ? `@${this.inRegister(onlyIf).text} ` : '';
    const type = cell === 'i32' || cell === 'i64' ? PTX_TYPES[cell] : cell;
    const space = address.type === 'i64' ? `global${caching ? CACHE_OPERATORS[caching] : ''}` : 'shared';
    return `${guard}${verb}.${space}${count > 1 ? `.v${count}` : ''}.${type}`;
  }

  /** One, two or four neighbours, of 16 bytes at most, which are aligned as a whole. */
  load(access: Access, count: number): Operand[] {
    const type = heldAs(access.cell);
    const values = Array.from({ length: count }, () =>
      access.onlyIf ? this.copy(literal(type, 0)) : this.register(type),
    );
    this.lines.push(`${this.memoryOpcode('ld', access, count)} ${listOf(values)}, ${placeOf(access)};`);
    return values;
  }

  store(access: Access, values: readonly Operand[]): void {
    const list = listOf(values.map((value) => this.inRegister(value)));
    this.lines.push(`${this.memoryOpcode('st', access, values.length)} ${placeOf(access)}, ${list};`);
  }

  /** Every thread of the block must reach it. */
  barrier(): void {
    this.lines.push('bar.sync 0;');
  }

  /** The value of the thread whose number differs by the bits of `mask`. Every thread of the warp must reach it. */
  shuffle(value: Operand, mask: Operand): Operand {
    if (BITS[value.type] === 32) {
      const wholeWarp = [literal('i32', WARP - 1), literal('i32', -1)];
      return this.compute(value.type, 'shfl.sync.bfly.b32', this.inRegister(value), mask, ...wholeWarp);
    }
    const halves = [this.register('i32'), this.register('i32')];
    this.lines.push(`mov.b64 ${listOf(halves)}, ${this.inRegister(value).text};`);
    return this.compute(value.type, 'mov.b64', { text: listOf(halves.map((half) => this.shuffle(half, mask))) });
  }

  finish(): Entry {
    // With the wide ones first, none needs padding.
    const parameters = [...this.parameters.values()].sort((a, b) => BITS[b.type] - BITS[a.type]);
    const bytes = parameters.reduce((sum, { type }) => sum + BITS[type] / 8, 0);
    if (bytes > MOST_PARAMETER_BYTES) {
      throw unsupported(
        `These arrays have so many axes and different strides that they take ${bytes} bytes to describe, and a GPU ` +
          `kernel takes ${MOST_PARAMETER_BYTES}. Call contiguous() on some of them, or combine fewer at once.`,
      );
    }
    const signature = parameters.map(({ name, type }) => `.param .${PTX_TYPES[type]} ${name}`);
    const text = [
      `.visible .entry ${this.name}(\n${signature.join(',\n')}\n)`,
      `.maxntid ${this.threads}, 1, 1`,
      ...this.directives,
      '{',
      ...this.registerDeclarations(),
      ...this.sharedDeclarations,
      ...parameters.map(({ name, type, value }) => `ld.param.${PTX_TYPES[type]} ${value.text}, [${name}];`),
      ...this.lines,
      'ret;',
      '}',
    ].join('\n');
    return { name: this.name, threads: this.threads, parameters, text };
  }
}

/** PTX that every driver from 525 on loads, for every card from compute 6.0 on. */
export function renderModule(entries: readonly Entry[]): string {
  return ['.version 7.8', '.target sm_60', '.address_size 64', ...entries.map(({ text }) => text), ''].join('\n');
}
