// A description as a WebAssembly module. Its functions work on dense planes, so one module serves every walk.
import { itemSize } from '../../core/dtype.js';
import type { Expression, KernelDescription, ReduceKernel } from '../description.js';
import { machineOf, type Element } from '../element.js';
import { evaluate, type Leaves } from '../evaluate.js';
import { reducerOf, type Reducer } from '../reductions.js';
import { nodesOf } from '../slots.js';
import type { Plane } from './arena.js';
import { integer, ModuleCode, type Code, type Local, type Term } from './code.js';
import type { Layout, Lowered } from './layout.js';
import { OP } from './opcodes.js';
import { load, loadScalar, store } from './planes.js';
import { HopefulSimd, Simd } from './simd.js';
import { anywhere, type Vectors } from './vectors.js';

/** Combines `rows` rows that lie `pitch` apart, from element `from` on, into the state's planes at element `to`. */
export type Fold = (from: number, columns: number, rows: number, pitch: number, to: number) => void;

/** Each may write past its last element, to the end of a group of `WIDEST`. */
export interface KernelFunctions {
  /** Those of a gather, by its number. */
  readonly [indices: `indices${number}`]: (count: number) => void;
  /** Writes a map's targets, or a scan's values. */
  readonly map: (count: number) => void;
  /** Of a reduction's values. */
  readonly lift: Fold;
  /** Of a reduction's states. */
  readonly combine: Fold;
  /** Writes a reduction's target from the states at element `from`. */
  readonly finish: (count: number, from: number) => void;
  /** Clears a scan's sums so far. */
  readonly restart: (columns: number) => void;
  /** Writes a scan's target. */
  readonly scan: (columns: number, rows: number) => void;
}

/** Elements side by side: as many as x86-64 has registers for. */
const WIDTH = 8;
const WIDTH_OF_NARROW_VALUES = 12;
const NARROWEST = 4;

function advance(code: Code, index: Local, step: Term): void {
  code.set(index, [index, step, OP.add]);
}

function forEachGroup({ code, width }: Simd, count: Local, body: (element: Local) => void, first = integer(0)): void {
  const element = code.index(first);
  code.doWhile(() => {
    body(element);
    advance(code, element, integer(width));
    return [element, count, OP.less];
  });
}

function forEachRow(code: Code, first: Term, rows: Term, pitch: Local, body: (element: Local) => void): void {
  const [element, left] = [code.index(first), code.index(rows)];
  code.while(
    () => left,
    () => {
      body(element);
      advance(code, element, pitch);
      advance(code, left, integer(-1));
    },
  );
}

/** Reads the scalars now, so that this is not done in a loop. */
function leavesOf(simd: Simd, layout: Layout): (element: Term) => Leaves<Vectors> {
  const scalars = layout.scalars.map((scalar) => loadScalar(simd, scalar));
  const inputs = [...layout.inputs, ...layout.gathers];
  return (element) => ({
    input: (slot) => load(simd, inputs[slot]!, element),
    counter: (slot) => load(simd, layout.counters[slot]!, element)[0]!,
    scalar: (slot) => scalars[slot]!,
    gather() {
      throw new TypeError('Gathers are cut out before a kernel is generated.');
    },
  });
}

/** The hopeful loop runs until an element needs a rare path, and leaves the rest of the tile to the careful one. */
function defineMap(
  module: ModuleCode,
  name: string,
  layout: Layout,
  results: readonly Expression[],
  planes: readonly Plane[],
): void {
  function prepare(simd: Simd): (element: Local) => void {
    const leavesAt = leavesOf(simd, layout);
    return (element) => {
      evaluate(simd, results, leavesAt(element)).forEach((value, index) => store(simd, planes[index]!, element, value));
    };
  }
  function writeCareful(code: Code): void {
    const [count, first] = code.parameters as [Local, Local];
    const simd = new Simd(code, WIDTH);
    forEachGroup(simd, count, prepare(simd), first);
  }

  module.define(name, 1, (code) => {
    const [count] = code.parameters as [Local];
    const isNarrow = nodesOf(results).every(({ dtype }) => itemSize(dtype) <= 4);
    const simd = new HopefulSimd(code, isNarrow ? WIDTH_OF_NARROW_VALUES : WIDTH);
    const compute = prepare(simd);
    forEachGroup(simd, count, (element) => {
      compute(element);
      if (simd.doubts.length === 0) return;
      const careful = module.define(`${name}Carefully`, 2, writeCareful);
      code.when(anywhere(simd.doubts), () => code.emit([count, element, careful, OP.return]));
    });
  });
}

function loadState(simd: Simd, { states }: Layout, element: Term): Vectors[] {
  return states.flatMap((plane) => load(simd, plane, element));
}

/** Without an `identity`, the first row starts each column. */
function writeFold(
  simd: Simd,
  layout: Layout,
  reducer: Reducer<Vectors>,
  read: (element: Term) => Vectors[],
  identity?: Vectors[],
): void {
  const { code } = simd;
  const [from, columns, rows, pitch, to] = code.parameters as [Local, Local, Local, Local, Local];
  forEachGroup(simd, columns, (column) => {
    const first = [from, column, OP.add];
    const state = simd.variables(identity ?? read(first));
    const take = (element: Local): void => simd.assign(state, reducer.combine(state, read(element)));
    if (identity) forEachRow(code, first, rows, pitch, take);
    else forEachRow(code, [first, pitch, OP.add], [rows, integer(1), OP.sub], pitch, take);
    layout.states.forEach((plane, part) => store(simd, plane, [to, column, OP.add], [state[part]!]));
  });
}

function defineReduce(module: ModuleCode, description: ReduceKernel, { layout, results }: Lowered): void {
  const reducerOn = (simd: Simd): Reducer<Vectors> => reducerOf(simd, description.reduction, description.value.dtype);
  module.define('lift', 5, (code) => {
    const simd = new Simd(code, WIDTH);
    const [reducer, leavesAt] = [reducerOn(simd), leavesOf(simd, layout)];
    const read = (element: Term): Vectors[] => {
      const [value, place] = evaluate(simd, results, leavesAt(element));
      return reducer.lift(value!, place?.[0]);
    };
    writeFold(simd, layout, reducer, read, reducer.identity());
  });
  module.define('combine', 5, (code) => {
    const simd = new Simd(code, NARROWEST);
    writeFold(simd, layout, reducerOn(simd), (element) => loadState(simd, layout, element));
  });
  module.define('finish', 2, (code) => {
    const simd = new Simd(code, NARROWEST);
    const [count, from] = code.parameters as [Local, Local];
    const leavesAt = leavesOf(simd, layout);
    forEachGroup(simd, count, (element) => {
      const reduced = reducerOn(simd).result(loadState(simd, layout, [from, element, OP.add]));
      const [value] = evaluate(simd, [description.finish], { ...leavesAt(element), reduced });
      store(simd, layout.targets[0]!, element, value!);
    });
  });
}

function defineScan(module: ModuleCode, { layout, results }: Lowered): void {
  const [values, sums] = layout.states as [Plane, Plane];
  const { dtype } = values;
  defineMap(module, 'map', layout, results, [values]);
  module.define('restart', 1, (code) => {
    const simd = new Simd(code, NARROWEST);
    // Adding the first value to -0 keeps it, whichever zero it may be.
    const start: Element<Vectors> = reducerOf(simd, 'sum', dtype).state.map(() => simd.constant(machineOf(dtype), -0));
    forEachGroup(simd, code.parameters[0]!, (column) => store(simd, sums, column, start));
  });
  module.define('scan', 2, (code) => {
    const simd = new Simd(code, NARROWEST);
    const reducer = reducerOf(simd, 'sum', dtype);
    const [columns, rows] = code.parameters as [Local, Local];
    // From right to left, since the last group spills into the start of the next row.
    const column = code.index([columns, integer(1), OP.sub, integer(-NARROWEST), OP.and]);
    code.doWhile(() => {
      const sum = simd.variables(load(simd, sums, column));
      forEachRow(code, column, rows, columns, (element) => {
        simd.assign(sum, reducer.combine(sum, [...load(simd, values, element)]));
        store(simd, layout.targets[0]!, element, sum);
      });
      store(simd, sums, column, sum);
      advance(code, column, integer(-NARROWEST));
      return [column, integer(0), OP.greaterEqual];
    });
  });
}

/** The module exports the `KernelFunctions` of its kind. */
export function generate(description: KernelDescription, lowered: Lowered): Uint8Array {
  const { layout, results, gathers } = lowered;
  const module = new ModuleCode();
  gathers.forEach(({ index }, number) => {
    defineMap(module, `indices${number}`, layout, [index], [layout.indices!]);
  });
  if (description.kind === 'map') defineMap(module, 'map', layout, results, layout.targets);
  else if (description.kind === 'reduce') defineReduce(module, description, lowered);
  else defineScan(module, lowered);
  return module.encode();
}
