// Runs a function once on arrays that have no values, and repeats what it did for arrays of other shapes.
import { invalidArgument } from '../core/errors.js';
import { checkSameDevice } from '../device/compute.js';
import { arrayOf, liveArray, operandOf } from '../device/device-array.js';
import type { Opened } from '../device/opened.js';
import type { Term } from '../device/terms/term.js';
import { isTraced, termOfArgument, Tracing } from '../device/tracing.js';
import { keyOfTree, mapArrays } from './tree.js';

export interface Trace {
  readonly tracing: Tracing;
  /** The arrays that the function took from around it. */
  readonly captured: readonly Opened[];
  /** What it returned, with its arrays to be replaced. */
  readonly returned: unknown;
  /** For each of those, its value in the trace. */
  readonly results: readonly number[];
}

/** `operands` are the arrays in `args`, each once. */
export function trace(
  call: string,
  work: (...args: never) => unknown,
  args: unknown[],
  operands: readonly Opened[],
): Trace {
  const { device, engine } = operands[0]!;
  const tracing = new Tracing({ device, engine });
  const standIns = operands.map((operand) => arrayOf(tracing.argument(operand)));
  const given = mapArrays(args, (array) => standIns[operands.indexOf(liveArray(call, array))]);
  Tracing.current = tracing;
  try {
    const returned = work(...(given as never));
    // It is refused below, so nobody else will hear of its failure.
    if (returned instanceof Promise) returned.catch(() => undefined);
    const results: number[] = [];
    keyOfTree(returned, (array) => {
      const operand = operandOf(call, array);
      if (!isTraced(operand)) checkSameDevice(call, tracing.home, operand);
      return String(results.push(tracing.traced(operand).value));
    });
    if (results.length === 0) throw invalidArgument('A fused function must return at least one array.');
    return {
      tracing,
      captured: tracing.finish(operands.length),
      returned: mapArrays(returned, (array) => array),
      results,
    };
  } finally {
    Tracing.current = undefined;
  }
}

export function resultsOf({ tracing, results }: Trace): Term[] {
  return results.map((value) => tracing.terms[value]!);
}

/** The results for other operands; or undefined where the function might have done something else with them. */
export function replay({ tracing, captured, results }: Trace, operands: readonly Opened[]): Term[] | undefined {
  if (tracing.sawLengths) return undefined;
  const arrays = [...operands, ...captured];
  const terms: Term[] = [];
  for (const [value, entry] of tracing.entries.entries()) {
    const term =
      'argument' in entry
        ? termOfArgument(arrays[entry.argument]!, entry.argument)
        : entry.build(entry.operands.map((operand) => terms[operand]!));
    const traced = tracing.terms[value]!;
    if (term.dtype !== traced.dtype || term.shape.length !== traced.shape.length) return undefined;
    terms.push(term);
  }
  return results.map((value) => terms[value]!);
}
