// What a transform needs beyond other kernels: tables, all of the card's shared memory, and signals between blocks.
import { Builder, type Entry, type ParameterType } from '../builder.js';
import { BITS, literal, type Operand } from '../operand.js';

export type Float = 'f32' | 'f64';
export type Complex<Part = Operand> = readonly [re: Part, im: Part];

/** For a parameter's name: the value that stands in for it, or its name in the signature. */
type Renaming = (name: string) => Operand | string;

export class TransformBuilder extends Builder {
  private readonly tables: string[] = [];
  private parameterFor: Renaming | undefined;
  /** Within `hopefully`: the conditions of the rare branches that were left out. */
  private doubts: Operand[] | undefined;

  constructor(
    readonly float: Float,
    threads: number,
    /** The compiler leaves registers for this many blocks in a multiprocessor. */
    residentBlocks: number,
    private readonly sharedBytes: number,
  ) {
    super('transform', threads);
    this.directives.push(`.minnctapersm ${residentBlocks}`);
  }

  override parameter(name: string, type: ParameterType): Operand {
    const found = this.parameterFor?.(name) ?? name;
    return typeof found === 'string' ? super.parameter(found, type) : found;
  }

  /** Lets code that was written to be a whole kernel be one part of this one. */
  withParameters(parameterFor: Renaming | undefined, write: () => void): void {
    const outer = this.parameterFor;
    this.parameterFor = parameterFor;
    write();
    this.parameterFor = outer;
  }

  /**
   * What `hope` gives without its rare branches, so that the compiler can interleave the work on many values. Where any
   * of those was due, it is what `careful` gives.
   */
  hopefully(hope: () => Operand[], careful: () => Operand[]): Operand[] {
    const doubts: Operand[] = (this.doubts = []);
    const hoped = hope();
    this.doubts = undefined;
    const isDoubtful = doubts.reduce((any, doubt) => this.binary('or', any, doubt), this.constant('bool', false));
    return doubts.length > 0 ? this.rarely(isDoubtful, careful, hoped) : hoped;
  }

  override rarely(condition: Operand, rare: () => Operand[], usual: Operand[]): Operand[] {
    if (!this.doubts || condition.known !== undefined) return super.rarely(condition, rare, usual);
    this.doubts.push(condition);
    return usual;
  }

  /** A doubt within a loop would be that of its last round only. */
  override repeat(...loop: Parameters<Builder['repeat']>): Operand[] {
    const { doubts } = this;
    this.doubts = undefined;
    const state = super.repeat(...loop);
    this.doubts = doubts;
    return state;
  }

  /** Barriers do not wait for threads that have ended. */
  exitUnless(condition: Operand): void {
    this.lines.push(`@!${this.inRegister(condition).text} exit;`);
  }

  get valueBytes(): number {
    return BITS[this.float] / 4;
  }

  sharedMemory(): Operand {
    return this.compute('i32', 'mov.u32', { text: 'exchange' });
  }

  /** The address of constants that are part of the module. */
  table(values: readonly Complex<number>[]): Operand {
    const name = `table${this.tables.length}`;
    const parts = values.flat().map((part) => literal(this.float, part).text);
    this.tables.push(`.global .align 16 .${this.float} ${name}[${parts.length}] = {${parts.join(', ')}};`);
    return this.compute('i64', 'mov.u64', { text: name });
  }

  /** The value that lies `index` values past an address in a table. */
  lookUp(address: Operand, index: number): Complex {
    const [re, im] = [this.register(this.float), this.register(this.float)];
    const place = `[${address.text}+${index * this.valueBytes}]`;
    this.lines.push(`ld.global.nc.v2.${this.float} {${re.text}, ${im.text}}, ${place};`);
    return [re, im];
  }

  prefetch(address: Operand): void {
    this.lines.push(`prefetch.global.L2 [${address.text}];`);
  }

  /** Adds 1 to a counter, and returns what it was. */
  countUp(address: Operand): Operand {
    return this.compute('i32', 'atom.global.add.u32', { text: `[${address.text}]` }, literal('i32', 1));
  }

  raiseFlag(address: Operand): void {
    this.lines.push(`st.volatile.global.b32 [${address.text}], ${this.copy(literal('i32', 1)).text};`);
  }

  /** Waits until a counter or a flag is at least `count`. */
  awaitCount(address: Operand, count: Operand | number): void {
    const current = (): Operand => this.compute('i32', 'ld.volatile.global.b32', { text: `[${address.text}]` });
    this.repeat(
      [],
      () => this.less(current(), count),
      () => [],
    );
  }

  // Old cards have no releasing store and no acquiring load, so each is a fence beside a relaxed access. A fence is
  // slow, so one thread acts for its block, and a barrier joins it to the others.

  /** Counts this block in, and releases all that it did before its last barrier. */
  release(counter: Operand): void {
    this.lines.push('membar.gl;');
    this.countUp(counter);
  }

  /** Acquires what `count` blocks released, for all that this block does after its next barrier. */
  acquire(counter: Operand, count: Operand): void {
    this.awaitCount(counter, count);
    this.lines.push('membar.gl;');
  }

  /** Acts on each index where its condition holds. Neighbours with one condition share a branch, which ptxas would not see. */
  eachWhere(conditions: readonly Operand[], act: (index: number) => void): void {
    for (let next = 0; next < conditions.length;) {
      const condition = conditions[next]!;
      const first = next;
      while (conditions[next]?.text === condition.text) next++;
      this.when(condition, () => {
        for (let index = first; index < next; index++) act(index);
      });
    }
  }

  /** The quotient and the remainder, where both numbers are below 2^16. */
  divide(value: Operand, divisor: number): [Operand, Operand] {
    const bits = Math.log2(divisor);
    if (Number.isInteger(bits)) return [this.binary('shiftRightUnsigned', value, bits), this.and(value, divisor - 1)];
    const quotient = this.binary('mulHighUnsigned', value, Math.ceil(2 ** 32 / divisor));
    return [quotient, this.multiplyAdd(quotient, -divisor, value)];
  }

  override finish(): Entry {
    const entry = super.finish();
    const text = ['.extern .shared .align 16 .b8 exchange[];', ...this.tables, entry.text].join('\n');
    return { ...entry, text, sharedBytes: this.sharedBytes };
  }
}
