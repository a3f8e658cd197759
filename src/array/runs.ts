// Copies in which each axis is a few runs of the input's, or of a constant. Each block of them is one plain copy.
import { checkShape } from '../core/shape.js';
import { inCOrder, sliced } from '../core/strides.js';
import { converted } from '../device/terms/operate.js';
import { restride, whole, type Piece, type Term } from '../device/terms/term.js';

/** Index i of a run is `start + i * step` of the input. */
export type Run = { readonly length: number } & (
  { readonly start: number; readonly step: number } | { readonly fill: Term }
);

/** Three axes that are padded on both sides. Beyond, a second pass costs less than the launches. */
const MOST_BLOCKS = 27;

function blockOf(term: Term, axis: number, run: Run): Term {
  if ('fill' in run) return { ...run.fill, shape: term.shape.with(axis, run.length) };
  return restride(term, (view) => sliced(view, axis, run.start, run.length, run.step));
}

function lengthOf(runs: readonly Run[]): number {
  return runs.reduce((sum, run) => sum + run.length, 0);
}

/** An axis with no entry stays as it is. Where constants meet, that of the later axis wins, as in NumPy. */
export function fromRuns(term: Term, runsOf: ReadonlyMap<number, readonly Run[]>): Term {
  const now = new Map<number, readonly Run[]>();
  const later = new Map<number, readonly Run[]>();
  let count = 1;
  for (const [axis, all] of runsOf) {
    const runs = all.filter(({ length }) => length > 0);
    count *= runs.length;
    (now.size === 0 || (count <= MOST_BLOCKS && later.size === 0) ? now : later).set(axis, runs);
  }
  const shape = checkShape(term.shape.map((length, axis) => (now.has(axis) ? lengthOf(now.get(axis)!) : length)));
  let pieces: Piece[] = [{ place: inCOrder(shape), term }];
  for (const [axis, runs] of now) {
    pieces = pieces.flatMap((piece) =>
      runs.map((run, index) => ({
        place: sliced(piece.place, axis, lengthOf(runs.slice(0, index)), run.length),
        term: blockOf(piece.term, axis, run),
      })),
    );
  }
  const { dtype } = term;
  const result =
    pieces.length === 1 ? converted(pieces[0]!.term, dtype) : whole({ kind: 'pieces', pieces, shape, dtype });
  return later.size > 0 ? fromRuns(result, later) : result;
}

/** Moves each value of an axis by its shift, and those that leave at one end to the other. */
export function rolled(term: Term, shifts: readonly number[]): Term {
  const runsOf = new Map<number, Run[]>();
  term.shape.forEach((length, axis) => {
    const moved = ((shifts[axis]! % length) + length) % length;
    if (!moved) return;
    runsOf.set(axis, [
      { start: length - moved, step: 1, length: moved },
      { start: 0, step: 1, length: length - moved },
    ]);
  });
  return fromRuns(term, runsOf);
}
