// Writes the code of one function. Locals are reused, since V8 gives each a place on the stack and allows 50,000.
import { unsupported } from '../../core/errors.js';
import { encodeModule, I32, NO_RESULT, signed, unsigned, VECTOR, type Bytes, type WasmFunction } from './binary.js';
import { OP } from './opcodes.js';

/** The limit that all WebAssembly engines share. */
const MOST_FUNCTION_BYTES = 7_654_321;

export class Local {
  /** The place in the code up to which its value is needed. */
  last = 0;

  constructor(
    readonly isVector: boolean,
    /** How many loops were open when it was made. */
    readonly depth: number,
    public index?: number,
  ) {}
}

/** Instructions in the order of WebAssembly's stack: a number is a byte, and a local stands for its value. */
export type Term = number | Local | readonly Term[];

export function integer(value: number): Term {
  return [OP.constant, signed(value)];
}

export class Code {
  readonly parameters: readonly Local[];
  private readonly stream: (number | Local)[] = [];
  /** For each open loop, the locals from outside it that its next turn needs again. */
  private readonly loops: Set<Local>[] = [];

  constructor(
    readonly module: ModuleCode,
    parameters: number,
  ) {
    this.parameters = Array.from({ length: parameters }, (_, index) => new Local(false, 0, index));
  }

  emit(term: Term): void {
    if (typeof term === 'number') this.stream.push(term);
    else if (term instanceof Local) this.access(OP.localGet, term);
    else for (const part of term) this.emit(part);
  }

  set(local: Local, value: Term): Local {
    this.emit(value);
    this.access(OP.localSet, local);
    return local;
  }

  vector(value: Term): Local {
    return this.set(new Local(true, this.loops.length), value);
  }

  index(value: Term): Local {
    return this.set(new Local(false, this.loops.length), value);
  }

  when(condition: Term, body: () => void): void {
    this.emit([condition, OP.if, NO_RESULT]);
    body();
    this.emit(OP.end);
  }

  /** Runs `body` once, and again for as long as the condition that it returns holds. */
  doWhile(body: () => Term): void {
    this.loop(() => this.emit([body(), OP.branchIf, 0]));
  }

  while(condition: () => Term, body: () => void): void {
    this.loop(() =>
      this.when(condition(), () => {
        body();
        this.emit([OP.branch, 1]);
      }),
    );
  }

  encode(): Bytes {
    const types: number[] = [];
    const spare = { vectors: [] as number[], indices: [] as number[] };
    const endings = new Map<number, Local[]>();
    const bytes: number[] = [];
    this.stream.forEach((item, place) => {
      if (typeof item === 'number') {
        bytes.push(item);
      } else {
        if (item.index === undefined) {
          const reused = (item.isVector ? spare.vectors : spare.indices).pop();
          item.index = reused ?? this.parameters.length + types.push(item.isVector ? VECTOR : I32) - 1;
          endings.set(item.last, [...(endings.get(item.last) ?? []), item]);
        }
        bytes.push(...unsigned(item.index));
      }
      for (const ended of endings.get(place) ?? []) (ended.isVector ? spare.vectors : spare.indices).push(ended.index!);
    });
    const declarations = types.flatMap((type) => [1, type]);
    return unsigned(types.length).concat(declarations, bytes, OP.end);
  }

  private loop(body: () => void): void {
    const carried = new Set<Local>();
    this.emit([OP.loop, NO_RESULT]);
    this.loops.push(carried);
    body();
    this.loops.pop();
    for (const local of carried) local.last = this.stream.length;
    this.emit(OP.end);
  }

  private access(opcode: number, local: Local): void {
    local.last = this.stream.push(opcode, local) - 1;
    this.loops[local.depth]?.add(local);
  }
}

export class ModuleCode {
  private readonly functions: WasmFunction[] = [];
  private readonly constants = new Map<string, { bytes: Bytes; term: Term }>();

  /** Returns the instruction that calls it. */
  define(name: string, parameters: number, write: (code: Code) => void): Term {
    const code = new Code(this, parameters);
    write(code);
    const body = code.encode();
    if (body.length > MOST_FUNCTION_BYTES) {
      throw unsupported('This expression is too long for one pass on the CPU. Split it among several calls of fuse.');
    }
    return [OP.call, unsigned(this.functions.push({ name, parameters, body }) - 1)];
  }

  /** V8 builds a constant vector out of integers wherever it needs one, but loads a global with one instruction. */
  constant(lanes: ArrayBufferView): Term {
    const bytes = [...new Uint8Array(lanes.buffer)];
    const key = bytes.join();
    if (!this.constants.has(key))
      this.constants.set(key, { bytes, term: [OP.globalGet, unsigned(this.constants.size)] });
    return this.constants.get(key)!.term;
  }

  encode(): Uint8Array {
    const vectors = [...this.constants.values()].map(({ bytes }) => bytes);
    return encodeModule(this.functions, vectors);
  }
}
