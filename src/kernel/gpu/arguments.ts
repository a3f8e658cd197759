// Packs an entry's arguments by name, from the signature that was rendered.
import type { ScalarValue } from '../description.js';
import type { Parameter, ParameterType } from './builder.js';

/** The arguments that a plan knows, by name. It may hold some that the entry does not take. */
export type Settings = Record<string, number | bigint>;

export const SCRATCH = 'scratch';
export const inputName = (slot: number): string => `input${slot}`;
export const targetName = (slot: number): string => `target${slot}`;
export const scalarName = (slot: number, part: number): string => `scalar${slot}_${part}`;

/** Each argument has this many bytes to itself, and a narrower one lies at their start. */
export const ARGUMENT_BYTES = 8;

/** The arguments that change from run to run. */
interface Varying {
  readonly inputs: readonly number[];
  readonly targets: readonly number[];
  readonly scalars: readonly ScalarValue[];
  readonly scratch: number;
}

/** The memory that the driver reads an entry's arguments from, with one spare position past their end. */
export class PackedArguments {
  readonly bytes: Uint8Array;
  private readonly words: Uint32Array;
  private readonly integers: BigInt64Array;
  private readonly singles: Float32Array;
  private readonly doubles: Float64Array;
  private readonly types: readonly ParameterType[];

  constructor(parameters: readonly Parameter[]) {
    const buffer = new ArrayBuffer((parameters.length + 1) * ARGUMENT_BYTES);
    this.bytes = new Uint8Array(buffer);
    this.words = new Uint32Array(buffer);
    this.integers = new BigInt64Array(buffer);
    this.singles = new Float32Array(buffer);
    this.doubles = new Float64Array(buffer);
    this.types = parameters.map(({ type }) => type);
  }

  protected write(position: number, value: number | bigint): void {
    if (typeof value === 'bigint') this.integers[position] = value;
    else if (this.types[position] === 'f32') this.singles[2 * position] = value;
    else if (this.types[position] === 'f64') this.doubles[position] = value;
    else this.writeInteger(position, value);
  }

  protected writeInteger(position: number, value: number): void {
    this.words[2 * position] = value;
    this.words[2 * position + 1] = Math.floor(value / 2 ** 32);
  }
}

/** Settings are written once. `update` allocates nothing, since a small call spends much of its time there. */
export class PlanArguments extends PackedArguments {
  /** Positions in the signature. What the entry does not take goes to the spare one. */
  private readonly inputsAt: readonly number[];
  private readonly targetsAt: readonly number[];
  private readonly scalarsAt: readonly (readonly [number, number])[];
  private readonly scratchAt: number;

  /** Of `varying`, only the number of each kind counts here. */
  constructor(parameters: readonly Parameter[], settings: Settings, varying: Varying) {
    super(parameters);
    const unset = new Map(parameters.map(({ name }, position) => [name, position]));
    const claim = (name: string): number => {
      const position = unset.get(name) ?? parameters.length;
      unset.delete(name);
      return position;
    };
    this.inputsAt = varying.inputs.map((_, slot) => claim(inputName(slot)));
    this.targetsAt = varying.targets.map((_, slot) => claim(targetName(slot)));
    this.scalarsAt = varying.scalars.map((_, slot) => [claim(scalarName(slot, 0)), claim(scalarName(slot, 1))]);
    this.scratchAt = claim(SCRATCH);
    for (const [name, position] of unset) {
      const value = settings[name];
      if (value === undefined) throw new Error(`A kernel has no value for its parameter ${name}.`);
      this.write(position, value);
    }
  }

  update({ inputs, targets, scalars, scratch }: Varying): void {
    const { inputsAt, targetsAt, scalarsAt } = this;
    for (let slot = 0; slot < inputsAt.length; slot++) this.writeInteger(inputsAt[slot]!, inputs[slot]!);
    for (let slot = 0; slot < targetsAt.length; slot++) this.writeInteger(targetsAt[slot]!, targets[slot]!);
    this.writeInteger(this.scratchAt, scratch);
    for (let slot = 0; slot < scalarsAt.length; slot++) {
      const value = scalars[slot]!;
      const positions = scalarsAt[slot]!;
      if (typeof value === 'object') {
        this.write(positions[0], value.re);
        this.write(positions[1], value.im);
      } else {
        this.write(positions[0], value);
      }
    }
  }
}
