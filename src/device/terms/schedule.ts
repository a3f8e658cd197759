// Cuts terms into as few steps as it can, and says when each array is needed last.
import { elementCount, sameShape, type ArrayType } from '../../core/shape.js';
import { isContiguous } from '../../core/strides.js';
import { foldObstacle, foldsOf, termsOfFold, type Fold } from './folding.js';
import { Graph } from './graph.js';
import { mapLaunch, reduceLaunch, scanLaunch, transformLaunch, type Launch, type Numbering } from './launch.js';
import { fullness } from './operate.js';
import { copyOf, isWhole, nodesOf, readBy, termsOf, whole } from './term.js';
import type { Made, Source, Stored, Term, TransformSource } from './term.js';

const MOST_TARGETS = 8;

export interface Step {
  /** All whose work it does. */
  readonly sources: readonly Made[];
  /** Arrays go by number: first the arguments, then those that are made. */
  readonly makes: readonly (ArrayType & { readonly array: number })[];
  /** Each array that it reads, and why its first result cannot take that array's memory, if it cannot. */
  readonly reads: ReadonlyMap<number, string | undefined>;
  /** The arrays that nothing needs afterwards. */
  readonly ends: readonly number[];
  readonly launches: readonly Launch[];
  /** A transform that has nothing folded into it runs its own passes, and has no launches here. */
  readonly transform?: TransformSource;
}

export interface Schedule {
  readonly steps: readonly Step[];
  readonly results: readonly Stored[];
  readonly numberOf: Numbering;
}

export interface Conditions {
  readonly argumentCount: number;
  /** The argument whose memory the results should take. */
  readonly consumed: number | undefined;
  /** Whether the device has a kernel for a transform with work folded into it. */
  readonly canRun: (launch: Launch) => boolean;
}

/** A step before the arrays are counted. */
interface Work extends Pick<Step, 'sources' | 'launches' | 'transform'> {
  readonly made: readonly Made[];
  readonly terms: readonly Term[];
  obstacleAt(node: Term): string | undefined;
}

/** Why the result of `source` cannot lie where `node` reads. */
function obstacleOf(source: Made, node: Term): string | undefined {
  if (source.kind === 'reduce' || source.kind === 'scan') return 'each result depends on many values';
  if (source.kind === 'transform') return node === source.operands[0] ? undefined : 'it is not the first operand';
  if (source.kind === 'pieces' || node.kind !== 'stored') return 'its values move to other places';
  if (isContiguous(node)) return isWhole(node) ? undefined : 'only a part of it is read';
  const repeats = node.shape.some((length, axis) => length > 1 && node.strides[axis] === 0);
  return repeats ? 'it is broadcast to a larger shape' : 'it is read through a strided view';
}

function launchesOf(numberOf: Numbering, sources: readonly Made[]): Launch[] {
  const [first, last] = [sources[0]!, sources.at(-1)!];
  if (elementCount(last.shape) === 0) return [];
  switch (first.kind) {
    case 'map':
      return [mapLaunch(numberOf, sources.flatMap(termsOf), sources.map(whole))];
    case 'pieces':
      return first.pieces
        .filter(({ term }) => elementCount(term.shape) > 0)
        .map(({ place, term }) => mapLaunch(numberOf, [term], [{ ...whole(first), ...place }]));
    case 'reduce':
      return [reduceLaunch(numberOf, first, last.kind === 'map' ? last.term : whole(first), whole(last))];
    case 'scan':
      return [scanLaunch(numberOf, first.term, first.axis, whole(first))];
    case 'transform':
      return [];
  }
}

/** One source alone, a reduction with the map that finishes it, or maps of one shape. */
function plainWork(numberOf: Numbering, sources: readonly Made[]): Work {
  const first = sources[0]!;
  return {
    sources,
    made: first.kind === 'reduce' ? sources.slice(-1) : sources,
    terms: sources.flatMap(termsOf),
    launches: launchesOf(numberOf, sources),
    transform: first.kind === 'transform' ? first : undefined,
    obstacleAt: (node) => obstacleOf(first, node),
  };
}

function foldedWork(numberOf: Numbering, fold: Fold): Work {
  const { sources } = fold;
  return {
    sources,
    made: sources.slice(-1),
    terms: termsOfFold(fold),
    launches: [transformLaunch(numberOf, fold)],
    obstacleAt: (node) => foldObstacle(fold, node),
  };
}

/** Maps of one shape go together, so that their inputs are read once. */
function grouped(maps: readonly Made[]): Made[][] {
  const groups: Made[][] = [];
  for (const source of maps) {
    const fits = (group: Made[]): boolean =>
      group.length < MOST_TARGETS &&
      sameShape(group[0]!.shape, source.shape) &&
      fullness([...group, source].flatMap(termsOf)) <= 1;
    const group = groups.find(fits);
    if (group) group.push(source);
    else groups.push([source]);
  }
  return groups;
}

/** Work that joins several sources stands where the last of them stood. Maps that only the caller reads come last. */
function workFor(graph: Graph, numberOf: Numbering, { consumed, canRun }: Conditions): Work[] {
  const joined = foldsOf(graph, consumed, (fold) => canRun(transformLaunch(numberOf, fold))).map((fold) =>
    foldedWork(numberOf, fold),
  );
  const taken = new Set(joined.flatMap(({ sources }) => sources));
  for (const source of graph.made) {
    const finisher = graph.finisherOf(source);
    if (!finisher || taken.has(source) || taken.has(finisher)) continue;
    joined.push(plainWork(numberOf, [source, finisher]));
    taken.add(source).add(finisher);
  }
  const byLast = new Map(joined.map((work) => [work.sources.at(-1), work]));
  const finals = new Set(
    graph.made.filter((each) => each.kind === 'map' && !taken.has(each) && graph.isOnlyResult(each)),
  );
  const earlier = graph.made.flatMap((source) => {
    if (taken.has(source)) return byLast.get(source) ?? [];
    return finals.has(source) ? [] : plainWork(numberOf, [source]);
  });
  return [...earlier, ...grouped([...finals]).map((group) => plainWork(numberOf, group))];
}

function readsOf(numberOf: Numbering, work: Work): Step['reads'] {
  const reads = new Map<number, string | undefined>();
  for (const node of nodesOf(work.terms)) {
    const read = readBy(node)?.source;
    if (!read || work.sources.some((source) => source === read)) continue;
    reads.set(numberOf(read), reads.get(numberOf(read)) ?? work.obstacleAt(node));
  }
  return reads;
}

/** A result that is a view of an argument stays one. Every other is a whole array in C order. */
export function schedule(terms: readonly Term[], conditions: Conditions): Schedule {
  const results = terms.map((term) =>
    term.kind === 'stored' && (term.source.kind === 'argument' || isWhole(term)) ? term : copyOf(term),
  );
  const graph = new Graph(results);
  const numbers = new Map<Source, number>(graph.made.map((made, index) => [made, conditions.argumentCount + index]));
  const numberOf: Numbering = (source) => (source.kind === 'argument' ? source.index : numbers.get(source)!);

  const needed = new Set(results.map(({ source }) => numberOf(source)));
  const lastFirst = workFor(graph, numberOf, conditions).reverse();
  const steps = lastFirst.map((work): Step => {
    const { sources, made, launches, transform } = work;
    const reads = readsOf(numberOf, work);
    const ends = [...reads.keys()].filter((array) => !needed.has(array));
    for (const array of ends) needed.add(array);
    const makes = made.map((source) => ({ array: numberOf(source), shape: source.shape, dtype: source.dtype }));
    return { sources, makes, reads, ends, launches, transform };
  });
  return { steps: steps.reverse(), results, numberOf };
}
