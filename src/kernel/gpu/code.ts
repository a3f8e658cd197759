// One thread's instructions: registers, branches and loops.
import type { Machine } from '../arithmetic.js';
import type { Operand } from './operand.js';

/** How PTX declares, moves and selects each type. */
export const PTX_TYPES: Readonly<Record<Machine, string>> = {
  bool: 'pred',
  i32: 'b32',
  i64: 'b64',
  f32: 'f32',
  f64: 'f64',
};

const PREFIXES: Readonly<Record<Machine, string>> = { bool: '%p', i32: '%r', i64: '%rd', f32: '%f', f64: '%fd' };

/** A register is written once, but for those that carry values out of a branch or round a loop, which only this class writes. */
export class Code {
  protected readonly lines: string[] = [];
  private readonly registerCounts = new Map<Machine, number>();
  private labelCount = 0;

  get length(): number {
    return this.lines.length;
  }

  protected register(type: Machine): Operand {
    const count = this.registerCounts.get(type) ?? 0;
    this.registerCounts.set(type, count + 1);
    return { type, text: `${PREFIXES[type]}${count}` };
  }

  protected registerDeclarations(): string[] {
    return [...this.registerCounts].map(([type, count]) => `.reg .${PTX_TYPES[type]} ${PREFIXES[type]}<${count}>;`);
  }

  /** Emits an instruction, and returns its result. */
  protected compute(type: Machine, opcode: string, ...operands: Pick<Operand, 'text'>[]): Operand {
    const result = this.register(type);
    this.lines.push(`${opcode} ${result.text}, ${operands.map(({ text }) => text).join(', ')};`);
    return result;
  }

  protected copy(value: Operand): Operand {
    return this.compute(value.type, `mov.${PTX_TYPES[value.type]}`, value);
  }

  protected inRegister(value: Operand): Operand {
    return value.text.startsWith('%') ? value : this.copy(value);
  }

  /** All at once, so one variable may take the value that another had. */
  private assign(variables: readonly Operand[], values: readonly Operand[]): void {
    const sources = values.map((value) =>
      variables.some(({ text }) => text === value.text) ? this.copy(value) : value,
    );
    variables.forEach(({ type, text }, index) => {
      this.lines.push(`mov.${PTX_TYPES[type]} ${text}, ${sources[index]!.text};`);
    });
  }

  private newLabel(): string {
    return `$L${this.labelCount++}`;
  }

  private jumpUnless(condition: Operand, label: string): void {
    this.lines.push(`@!${this.inRegister(condition).text} bra ${label};`);
  }

  /** Runs one of the two, which return values of the same types. */
  branch(condition: Operand, yes: () => Operand[], no: () => Operand[]): Operand[] {
    if (condition.known !== undefined) return condition.known ? yes() : no();
    const [otherwise, end] = [this.newLabel(), this.newLabel()];
    this.jumpUnless(condition, otherwise);
    const results = yes().map((value) => this.copy(value));
    this.lines.push(`bra ${end};`, `${otherwise}:`);
    this.assign(results, no());
    this.lines.push(`${end}:`);
    return results;
  }

  /** `branch`, for actions that give no values. */
  when(condition: Operand, yes: () => void, no?: () => void): void {
    const valueless = (action?: () => void) => (): Operand[] => {
      action?.();
      return [];
    };
    this.branch(condition, valueless(yes), valueless(no));
  }

  rarely(condition: Operand, rare: () => Operand[], usual: Operand[]): Operand[] {
    if (condition.known !== undefined) return condition.known ? rare() : usual;
    const results = usual.map((value) => this.copy(value));
    const end = this.newLabel();
    this.jumpUnless(condition, end);
    this.assign(results, rare());
    this.lines.push(`${end}:`);
    return results;
  }

  repeat(first: Operand[], goesOn: (state: Operand[]) => Operand, step: (state: Operand[]) => Operand[]): Operand[] {
    const state = first.map((value) => this.copy(value));
    const [start, end] = [this.newLabel(), this.newLabel()];
    // ptxas would unroll loops, which costs more time in loading than it saves.
    this.lines.push(`${start}:`, '.pragma "nounroll";');
    this.jumpUnless(goesOn([...state]), end);
    this.assign(state, step([...state]));
    this.lines.push(`bra ${start};`, `${end}:`);
    return state;
  }
}
