// Working out how to run a call takes longer than many transforms do, and the GPU idles meanwhile. So it is done once.
import { argumentKey, Recent } from '../core/recent.js';
import type { ArrayType } from '../core/shape.js';
import { compute, layoutKey } from '../device/compute.js';
import { arrayOf, consumeOption, type DeviceArray } from '../device/device-array.js';
import type { Engine } from '../device/engine.js';
import type { Opened } from '../device/opened.js';
import { runOperation, type Pass } from '../device/operation.js';
import { contiguousInMemory, whole, type Lines, type Term } from '../device/terms/term.js';
import { isTraced, Tracing, type Operand } from '../device/tracing.js';

export type Passes = (inPlace: boolean, scratchLimit: number) => Pass[];

/** A kind of transform. `Details` are its arguments other than arrays, not checked yet. */
export interface Transformer<Details extends readonly unknown[]> {
  /** Checks the details. */
  result(call: string, operands: readonly ArrayType[], details: Details): ArrayType;
  /** The same work as transforms along one axis each, if it is no more than that. */
  axisByAxis?(call: string, input: ArrayType, details: Details): { details: Details; lines: Lines }[];
  /** The passes may depend on where the operands after the first lie. */
  passes(call: string, operands: readonly Opened[], details: Details): Passes;
}

interface Prepared extends ArrayType {
  readonly passes: Passes;
}

const REMEMBERED_CALLS = 128;

const remembered = new WeakMap<Engine, Recent<Prepared>>();

function remembering(passes: Passes): Passes {
  const known = new Map<number, Pass[]>();
  return (inPlace, scratchLimit) => {
    const key = inPlace ? -scratchLimit : scratchLimit;
    let found = known.get(key);
    if (!found) known.set(key, (found = passes(inPlace, scratchLimit)));
    return found;
  };
}

function prepare<Details extends readonly unknown[]>(
  call: string,
  transformer: Transformer<Details>,
  operands: readonly Opened[],
  details: Details,
): Prepared {
  const types = operands.map(({ view }) => view);
  const { shape, dtype } = transformer.result(call, types, details);
  return { shape, dtype, passes: remembering(transformer.passes(call, operands, details)) };
}

/** The operands are contiguous. */
function runPrepared<Details extends readonly unknown[]>(
  call: string,
  transformer: Transformer<Details>,
  operands: readonly Opened[],
  details: Details,
  consume: boolean,
): Opened {
  const input = operands[0]!;
  const { engine, view } = input;
  const others = operands.slice(1).map((operand) => operand.view);
  let key = call + argumentKey(details) + layoutKey(input);
  for (const other of operands.slice(1)) key += `${layoutKey(other)}${other.view.address}`;
  let calls = remembered.get(engine);
  if (!calls) remembered.set(engine, (calls = new Recent(REMEMBERED_CALLS)));
  const { shape, dtype, passes } = calls.get(key) ?? calls.keep(key, prepare(call, transformer, operands, details));
  const obstacle = others.some(({ storage }) => storage === view.storage)
    ? 'it is the other operand as well'
    : undefined;
  return runOperation({ call, input, others, consume, name: view.name, shape, dtype, obstacle, passes });
}

/** Strided operands are read through a kernel of their own or a copy, and inside `fuse` the call is only traced. */
export function runTransform<Details extends readonly unknown[]>(
  call: string,
  transformer: Transformer<Details>,
  operands: readonly Operand[],
  details: Details,
  consume: unknown = false,
): DeviceArray {
  const first = operands[0]!;
  const isReady = (operand: Operand): operand is Opened =>
    !isTraced(operand) && !isTraced(first) && operand.view.contiguous && operand.device === first.device;
  if (!Tracing.current && typeof consume === 'boolean' && operands.every(isReady)) {
    return arrayOf(runPrepared(call, transformer, operands, details, consume));
  }
  function termFor(terms: readonly Term[], kept: Details, lines?: Lines): Term {
    const { shape, dtype } = transformer.result(call, terms, kept);
    const run = (arrays: readonly Opened[], taken: boolean): Opened =>
      runPrepared(call, transformer, arrays, kept, taken);
    const stored = terms.map(contiguousInMemory);
    return whole({ kind: 'transform', transform: { call, lines, run }, operands: stored, shape, dtype });
  }
  function build(terms: readonly Term[], kept: Details): Term {
    const steps = transformer.axisByAxis?.(call, terms[0]!, kept) ?? [];
    if (steps.length === 0) return termFor(terms, kept);
    return steps.reduce((term, step) => termFor([term], step.details, step.lines), terms[0]!);
  }
  return arrayOf(compute({ call, operands, details, build, consume: consumeOption({ consume }) }));
}
