// Runs a function of arrays in as few passes over memory as it can.
import { checkArgumentCount, checkBoolean, checkOptions, show } from '../core/arguments.js';
import { invalidArgument } from '../core/errors.js';
import { Recent } from '../core/recent.js';
import { checkSameDevice, layoutKey } from '../device/compute.js';
import { arrayOf, liveArray } from '../device/device-array.js';
import type { Engine } from '../device/engine.js';
import type { Opened } from '../device/opened.js';
import { Program } from '../device/program.js';
import { Tracing } from '../device/tracing.js';
import { describeStep, type FusedPass } from './explain.js';
import { replay, resultsOf, trace, type Trace } from './trace.js';
import { keyOfTree, mapArrays } from './tree.js';

export interface FuseOptions {
  /** Lets each call take over the memory of its first array. That handle is dead afterwards. */
  consume?: boolean;
}

export interface Fused<Args extends unknown[], Result> {
  (...args: Args): Result;
  /** The passes that a call with these arguments would make, in their order. It computes nothing. */
  explain(...args: Args): FusedPass[];
}

interface Compiled {
  readonly traced: Trace;
  readonly program: Program;
}

const REMEMBERED_CALLS = 64;

/** A function that finds a disposed array around it may find another there when it runs again. */
function isCurrent({ captured }: Trace): boolean {
  return captured.every(({ view }) => view.fate === undefined);
}

/**
 * A function that gives what `work` gives, with the steps in between kept out of memory where they can be. `work` runs
 * only once for each set of dtypes, ranks and plain values among the arguments, or of shapes if it reads a length.
 */
export function fuse<Args extends unknown[], Result>(
  work: (...args: Args) => Result,
  options: FuseOptions = {},
): Fused<Args, Result> {
  // eslint-disable-next-line prefer-rest-params -- A rest parameter would declare the extra ones.
  checkArgumentCount('fuse', arguments, 2);
  if (typeof work !== 'function') throw invalidArgument(`fuse takes a function, not ${show(work)}.`);
  checkOptions('fuse', options, ['consume']);
  const consume = checkBoolean('consume', options.consume ?? false);
  const call = work.name ? `fused ${work.name}` : 'fuse';
  const known = new WeakMap<Engine, { traces: Recent<Trace>; calls: Recent<Compiled> }>();

  /** `operands` gets the arrays among the arguments, each once. */
  function compile(args: unknown[], operands: Opened[]): Compiled {
    const traceKey = keyOfTree(args, (array) => {
      const operand = liveArray(call, array);
      if (operands.includes(operand)) return `=${operands.indexOf(operand)}`;
      checkSameDevice(call, operands[0] ?? operand, operand);
      operands.push(operand);
      return `${operand.view.dtype} ${operand.view.shape.length}`;
    });
    if (operands.length === 0) throw invalidArgument(`${call} needs at least one DeviceArray among its arguments.`);
    const { engine } = operands[0]!;
    if (!known.has(engine))
      known.set(engine, { traces: new Recent(REMEMBERED_CALLS), calls: new Recent(REMEMBERED_CALLS) });
    const { traces, calls } = known.get(engine)!;
    const callKey = traceKey + operands.map(layoutKey).join();
    const compiled = calls.get(callKey);
    if (compiled && isCurrent(compiled.traced)) return compiled;

    const earlier = traces.get(traceKey);
    const replayed = earlier && isCurrent(earlier) ? replay(earlier, operands) : undefined;
    const traced = replayed ? earlier! : traces.keep(traceKey, trace(call, work, args, operands));
    const arrayCount = operands.length + traced.captured.length;
    const program = new Program(engine, replayed ?? resultsOf(traced), arrayCount, consume ? 0 : undefined);
    return calls.keep(callKey, { traced, program });
  }

  function fused(...args: Args): Result {
    if (Tracing.current) return work(...args);
    const operands: Opened[] = [];
    const { traced, program } = compile(args, operands);
    const first = operands[0]!;
    if (consume && traced.captured.includes(first)) {
      throw invalidArgument(
        `${call} cannot consume an array that it also takes from around it. Pass it only as an argument.`,
      );
    }
    const results = program.run({
      call,
      home: first,
      operands: [...operands, ...traced.captured],
      consumed: consume ? 0 : undefined,
      consumable: [0],
      name: first.view.name,
    });
    let next = 0;
    return mapArrays(traced.returned, () => arrayOf(results[next++]!)) as Result;
  }

  function explain(...args: Args): FusedPass[] {
    if (Tracing.current) throw invalidArgument('explain cannot be called inside a fused function. Call it outside.');
    return compile(args, []).program.schedule.steps.map(describeStep);
  }

  return Object.assign(fused, { explain });
}
