// Folds the elementwise work before and after a transform, and a sum after that, into the transform's own kernel.
import { DTYPE_INFO } from '../../core/dtype.js';
import { byteLengthOf, elementCount, sameShape } from '../../core/shape.js';
import { inCOrder, rearranged, type Strided } from '../../core/strides.js';
import { reducedStrides, type Folded } from './launch.js';
import { fullness } from './operate.js';
import type { Graph } from './graph.js';
import { isWhole, nodesOf, readBy, restride, whole } from './term.js';
import type { Made, Source, Stored, Term, TransformSource } from './term.js';

/** How much more memory a fold may hold, so that a small result, such as a mean, does not cost it. */
const SLACK = 0.05;

export interface Fold extends Folded {
  /** All whose work it does, in their order. The last is what it makes. */
  readonly sources: readonly Made[];
}

/** For each axis of `source`, the axis of `view` that runs along it, if the view only reorders them. */
function axesIn(view: Stored, source: Source): (number | undefined)[] | undefined {
  const { shape, strides } = inCOrder(source.shape);
  const axes = shape.map((length, axis) =>
    length === 1
      ? undefined
      : view.shape.findIndex((each, at) => each === length && view.strides[at] === strides[axis]),
  );
  const isAll = view.offset === 0 && view.dtype === source.dtype && elementCount(view.shape) === elementCount(shape);
  return isAll && !axes.includes(-1) ? axes : undefined;
}

/** The one order in which a term reads all of `source`, if it reads it in no other way. */
function orderOfReading(term: Term, source: Source): (number | undefined)[] | undefined {
  const orders = [...nodesOf([term])]
    .filter((node) => readBy(node)?.source === source)
    .map((node) => (node.kind === 'stored' ? axesIn(node, source) : undefined));
  return orders.every((order) => order && order.join() === orders[0]?.join()) ? orders[0] : undefined;
}

/** The transform with the map that makes its operand, if nothing else reads that. */
function withLoad(graph: Graph, source: TransformSource, taken: ReadonlySet<Made>): Fold {
  const operand = source.operands[0]!;
  const maker = operand.source;
  const bare = { sources: [source], source, load: operand, store: whole(source), target: whole(source) };
  const isOwn = maker.kind === 'map' && graph.onlyReader(maker) === source && !taken.has(maker);
  if (!isOwn || !isWhole(operand) || operand.dtype !== maker.dtype || !sameShape(operand.shape, maker.shape))
    return bare;
  return { ...bare, sources: [maker, source], load: maker.term };
}

/** The same with the map or the sum that reads the result, if nothing else does. */
function withStore(graph: Graph, fold: Fold): Fold | undefined {
  const { source } = fold;
  const reader = graph.onlyReader(source);
  if (reader?.kind !== 'map' && reader?.kind !== 'reduce') return undefined;
  const order = orderOfReading(reader.term, source);
  if (!order) return undefined;
  const inOrder = (view: Strided): Strided => rearranged(view, order);
  const store = restride(reader.term, inOrder);
  if (reader.kind === 'map') {
    return { ...fold, sources: [...fold.sources, reader], store, target: restride(whole(reader), inOrder) as Stored };
  }
  const along = order[source.transform.lines!.axis];
  const { kind } = DTYPE_INFO[reader.dtype];
  const isSummable = reader.reduction === 'sum' && (kind === 'float' || kind === 'complex');
  if (!isSummable || along === undefined || reader.axes.includes(along)) return undefined;
  const finisher = graph.finisherOf(reader);
  const strides = reducedStrides(reader, false);
  return {
    ...fold,
    sources: [...fold.sources, reader, ...(finisher ? [finisher] : [])],
    store,
    sum: { source: reader, finish: finisher?.term ?? whole(reader) },
    target: { ...whole(finisher ?? reader), ...inOrder({ shape: reader.term.shape, strides, offset: 0 }) },
  };
}

export function termsOfFold({ load, store, sum }: Fold): Term[] {
  return sum ? [load, store, sum.finish] : [load, store];
}

/** Why the result cannot lie where `node` reads. It can if each line lands on its own values. */
export function foldObstacle({ target, sum }: Fold, node: Term): string | undefined {
  const staysPut =
    !sum &&
    node.kind === 'stored' &&
    isWhole(node) &&
    isWhole(target) &&
    sameShape(node.shape, target.shape) &&
    byteLengthOf(node) === byteLengthOf(target);
  return staysPut ? undefined : 'its lines change size or place in the transform';
}

/** Step by step, a consumed argument grows and shrinks in place, which can hold less than one pass out of place does. */
function holdsMore(fold: Fold, consumed: number | undefined): boolean {
  const reads = [...nodesOf([fold.load])].flatMap((node) => {
    const view = readBy(node);
    return view?.source.kind === 'argument' && view.source.index === consumed ? [{ node, view }] : [];
  });
  const couldGrow = reads.length > 0 && reads.every(({ node, view }) => node === view && isWhole(view));
  if (!couldGrow || reads.every(({ node }) => !foldObstacle(fold, node))) return false;
  const together = byteLengthOf(reads[0]!.view.source) + byteLengthOf(fold.sources.at(-1)!);
  const largest = Math.max(...[reads[0]!.view.source, ...fold.sources].map(byteLengthOf));
  return together > (1 + SLACK) * largest;
}

/** The most that each transform can take in. `canRun` asks the device. */
export function foldsOf(graph: Graph, consumed: number | undefined, canRun: (fold: Fold) => boolean): Fold[] {
  const folds: Fold[] = [];
  const taken = new Set<Made>();
  for (const source of graph.made) {
    if (source.kind !== 'transform' || !source.transform.lines) continue;
    const loading = withLoad(graph, source, taken);
    const fold = [withStore(graph, loading), loading].find(
      (each) =>
        each !== undefined &&
        each.sources.length > 1 &&
        !each.sources.some((one) => taken.has(one)) &&
        fullness(termsOfFold(each)) <= 1 &&
        !holdsMore(each, consumed) &&
        canRun(each),
    );
    if (!fold) continue;
    folds.push(fold);
    for (const each of fold.sources) taken.add(each);
  }
  return folds;
}
