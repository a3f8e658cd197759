// While `fuse` traces a function, calls compute nothing: they are written down, to be replayed on other shapes.
import { invalidArgument } from '../core/errors.js';
import type { Home, Opened } from './opened.js';
import { argumentTerm, type Stored, type Term } from './terms/term.js';

/** An array inside a traced function. */
export interface Traced {
  readonly tracing: Tracing;
  /** Its place among the values of the trace. */
  readonly value: number;
  readonly term: Term;
}

export type Operand = Opened | Traced;

/** How a value of the trace follows from earlier ones, or which of the fused call's arrays it is. */
export type Entry =
  | { readonly argument: number }
  | { readonly operands: readonly number[]; readonly build: (terms: readonly Term[]) => Term };

export function isTraced(operand: Operand): operand is Traced {
  return 'tracing' in operand;
}

export function termOfArgument({ view }: Opened, index: number): Stored {
  return argumentTerm(index, view, view.strides, view.address);
}

export class Tracing {
  /** The function that is being traced now, if any. */
  static current: Tracing | undefined;

  readonly entries: Entry[] = [];
  readonly terms: Term[] = [];
  /** The arguments, and after them the arrays that the function took from around it. */
  private readonly arrays: Opened[] = [];
  /** The function looked at a length, so it may do something else for other lengths. */
  sawLengths = false;
  private readonly captured = new Map<Opened, Traced>();

  constructor(readonly home: Home) {}

  private add(entry: Entry, term: Term): Traced {
    this.entries.push(entry);
    return { tracing: this, value: this.terms.push(term) - 1, term };
  }

  argument(opened: Opened): Traced {
    const argument = this.arrays.push(opened) - 1;
    return this.add({ argument }, termOfArgument(opened, argument));
  }

  traced(operand: Operand): Traced {
    if (isTraced(operand)) return operand;
    if (!this.captured.has(operand)) this.captured.set(operand, this.argument(operand));
    return this.captured.get(operand)!;
  }

  /** Lets go of the first `count` arrays, which a trace must not keep from being collected, and returns the rest. */
  finish(count: number): Opened[] {
    return this.arrays.splice(0).slice(count);
  }

  record(given: readonly Operand[], build: (terms: readonly Term[]) => Term): Traced {
    const operands = given.map((operand) => this.traced(operand));
    const term = build(operands.map((operand) => operand.term));
    return this.add({ operands: operands.map(({ value }) => value), build }, term);
  }
}

export function checkCurrent(call: string, traced: Traced): Traced {
  if (traced.tracing === Tracing.current) return traced;
  throw invalidArgument(`${call} got an array from inside a fused function, which has no values. Return it instead.`);
}
