// Rewrites units of one size as units of another in the same memory, in an order that never overwrites unread input.
import type { Address } from '../backend/address.js';
import type { Backend } from '../backend/backend.js';
import { clamp, MiB, pieceSize } from '../core/size.js';

/** Either the target starts no earlier and its units are no smaller than the source's, or the opposite on both counts. */
export interface Rewrite {
  readonly units: number;
  readonly sourceUnit: number;
  readonly targetUnit: number;
}

export interface Piece {
  readonly first: number;
  readonly count: number;
  /** Its output would land on its own input, which therefore has to be set aside first. */
  readonly viaScratch: boolean;
}

/** Whether pieces that need no scratch grow or shrink geometrically, so that few are left that do. */
export function goesInWaves({ sourceUnit, targetUnit }: Rewrite): boolean {
  return Math.max(sourceUnit, targetUnit) >= 1.5 * Math.min(sourceUnit, targetUnit);
}

export function scratchUnitsFor(rewrite: Rewrite, scratchLimit: number): number {
  const limit = goesInWaves(rewrite) ? Math.min(scratchLimit, MiB) : scratchLimit;
  const most = clamp(Math.floor(limit / rewrite.sourceUnit), 1, rewrite.units);
  return goesInWaves(rewrite) ? most : pieceSize(rewrite.units, most);
}

/** `offset` is how far the target starts after the source. Growth goes from the tail, and shrinking from the head. */
export function* piecesOf(
  { units, sourceUnit, targetUnit }: Rewrite,
  offset: number,
  scratchUnits: number,
): Generator<Piece> {
  const fromTail = offset > 0 || targetUnit > sourceUnit;
  for (let left = units; left > 0;) {
    const done = units - left;
    const clear = fromTail
      ? left - Math.max(0, Math.ceil((left * sourceUnit - offset) / targetUnit))
      : Math.min(units, Math.floor((done * sourceUnit - offset) / targetUnit)) - done;
    const staged = Math.min(scratchUnits, left);
    const count = Math.max(clear, staged);
    yield { first: fromTail ? left - count : done, count, viaScratch: clear < staged };
    left -= count;
  }
}

export interface Places {
  readonly source: Address;
  readonly target: Address;
  readonly scratch: Address;
}

/** Calls `apply` for each piece, with a source and a target that do not overlap. */
export function rewriteInPlace(
  backend: Backend,
  rewrite: Rewrite,
  scratchUnits: number,
  { source, target, scratch }: Places,
  apply: (source: Address, target: Address, piece: Piece) => void,
): void {
  for (const piece of piecesOf(rewrite, target - source, scratchUnits)) {
    const from = source + piece.first * rewrite.sourceUnit;
    if (piece.viaScratch) backend.copy(scratch, from, piece.count * rewrite.sourceUnit);
    apply(piece.viaScratch ? scratch : from, target + piece.first * rewrite.targetUnit, piece);
  }
}
