// Cuts terms into as few steps as it can, and says when each array is needed last.
import { elementCount, sameShape, type ArrayType } from '../../core/shape.js';
import { isContiguous } from '../../core/strides.js';
import { mapLaunch, reduceLaunch, scanLaunch, type Launch, type Numbering } from './launch.js';
import { fullness } from './operate.js';
import { copyOf, isWhole, nodesOf, readBy, whole, type Source, type Stored, type Term } from './term.js';

const MOST_TARGETS = 8;

type Made = Exclude<Source, { kind: 'argument' }>;
type Reduction = Extract<Source, { kind: 'reduce' }>;

export interface Step {
  /** What does the work. Several maps of one shape can share a kernel. */
  readonly sources: readonly Made[];
  /** Arrays go by number: first the arguments, then those that are made. */
  readonly makes: readonly (ArrayType & { readonly array: number })[];
  /** Each array that it reads, and why its first result cannot take that array's memory, if it cannot. */
  readonly reads: ReadonlyMap<number, string | undefined>;
  /** The arrays that nothing needs afterwards. */
  readonly ends: readonly number[];
  readonly launches: readonly Launch[];
}

export interface Schedule {
  readonly steps: readonly Step[];
  readonly results: readonly Stored[];
  readonly numberOf: Numbering;
}

export function termsOf(source: Made): readonly Term[] {
  if (source.kind === 'transform') return source.operands;
  return source.kind === 'pieces' ? source.pieces.map(({ term }) => term) : [source.term];
}

function sourcesRead(terms: readonly Term[]): Set<Source> {
  return new Set([...nodesOf(terms)].flatMap((node) => readBy(node)?.source ?? []));
}

/** What has to be made for the results, each after what it reads, with the number of its readers. */
function madeFor(results: readonly Stored[]): Map<Made, number> {
  const readers = new Map<Made, number>();
  function visit(source: Source): void {
    if (source.kind === 'argument') return;
    if (!readers.has(source)) sourcesRead(termsOf(source)).forEach(visit);
    readers.set(source, (readers.get(source) ?? 0) + 1);
  }
  for (const { source } of results) visit(source);
  return readers;
}

/** The reduction that a map only finishes, as the division finishes a mean. It then needs no pass of its own. */
function finishedBy(source: Made, readers: ReadonlyMap<Made, number>): Reduction | undefined {
  if (source.kind !== 'map') return undefined;
  const [read, ...others] = sourcesRead([source.term]);
  if (read?.kind !== 'reduce' || others.length > 0 || readers.get(read) !== 1) return undefined;
  const fits = (node: Term): boolean =>
    node.kind === 'stored' ? isWhole(node) && node.dtype === read.dtype : node.kind !== 'counter' && !readBy(node);
  return [...nodesOf([source.term])].every(fits) ? read : undefined;
}

/** Maps that only the caller reads go last, and those of one shape together, so that their inputs are read once. */
function grouped(sources: readonly Made[], isFinalMap: (source: Made) => boolean): Made[][] {
  const finals: Made[][] = [];
  for (const source of sources.filter(isFinalMap)) {
    const fits = (group: Made[]): boolean =>
      group.length < MOST_TARGETS &&
      sameShape(group[0]!.shape, source.shape) &&
      fullness([...group, source].flatMap(termsOf)) <= 1;
    const group = finals.find(fits);
    if (group) group.push(source);
    else finals.push([source]);
  }
  return [...sources.filter((source) => !isFinalMap(source)).map((source) => [source]), ...finals];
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

/** Why the result of `source` cannot lie where `node` reads. */
function obstacleOf(source: Made, node: Term): string | undefined {
  if (source.kind === 'reduce' || source.kind === 'scan') return 'each result depends on many values';
  if (source.kind === 'transform') return node === source.operands[0] ? undefined : 'it is not the first operand';
  if (source.kind === 'pieces' || node.kind !== 'stored') return 'its values move to other places';
  if (isContiguous(node)) return isWhole(node) ? undefined : 'only a part of it is read';
  const repeats = node.shape.some((length, axis) => length > 1 && node.strides[axis] === 0);
  return repeats ? 'it is broadcast to a larger shape' : 'it is read through a strided view';
}

function stepOf(numberOf: Numbering, sources: readonly Made[]): Omit<Step, 'ends'> {
  const first = sources[0]!;
  const reads = new Map<number, string | undefined>();
  for (const node of nodesOf(sources.flatMap(termsOf))) {
    const read = readBy(node)?.source;
    if (read && read !== first) reads.set(numberOf(read), reads.get(numberOf(read)) ?? obstacleOf(first, node));
  }
  const made = first.kind === 'reduce' ? sources.slice(-1) : sources;
  const makes = made.map((source) => ({ array: numberOf(source), shape: source.shape, dtype: source.dtype }));
  return { sources, makes, reads, launches: launchesOf(numberOf, sources) };
}

/** A result that is a view of an argument stays one. Every other is a whole array in C order. */
export function schedule(terms: readonly Term[], argumentCount: number): Schedule {
  const results = terms.map((term) =>
    term.kind === 'stored' && (term.source.kind === 'argument' || isWhole(term)) ? term : copyOf(term),
  );
  const readers = madeFor(results);
  const made = [...readers.keys()];
  const numbers = new Map<Source, number>(made.map((source, index) => [source, argumentCount + index]));
  const numberOf: Numbering = (source) => (source.kind === 'argument' ? source.index : numbers.get(source)!);

  const finishes = new Map(made.map((source) => [source, finishedBy(source, readers)]));
  const finished = new Set<Made | undefined>(finishes.values());
  const isFinalMap = (source: Made): boolean =>
    source.kind === 'map' &&
    !finishes.get(source) &&
    readers.get(source) === results.filter((result) => result.source === source).length;
  const groups = grouped(
    made.filter((source) => !finished.has(source)),
    isFinalMap,
  );

  const needed = new Set(results.map(({ source }) => numberOf(source)));
  const steps = groups.toReversed().map((group): Step => {
    const reduction = finishes.get(group[0]!);
    const step = stepOf(numberOf, reduction ? [reduction, ...group] : group);
    const ends = [...step.reads.keys()].filter((array) => !needed.has(array));
    for (const array of ends) needed.add(array);
    return { ...step, ends };
  });
  return { steps: steps.reverse(), results, numberOf };
}
