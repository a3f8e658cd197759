import { MAX_CODE_BITS, NO_CODE, SYMBOLS } from '../../utvideo.js';

/**
 * The best code lengths within the limit, by package-merge, as a plane stores them. Rarer symbols come first, then
 * lower ones, and a symbol goes before a package of equal weight: the GPU breaks ties in the same way.
 */
export function codeLengths(counts: ArrayLike<number>): Uint8Array {
  const used: number[] = [];
  for (let symbol = 0; symbol < SYMBOLS; symbol++) if (counts[symbol]! > 0) used.push(symbol);
  used.sort((a, b) => counts[a]! - counts[b]! || a - b);
  const weights = Uint32Array.from(used, (symbol) => counts[symbol]!);

  const lengths = new Uint8Array(SYMBOLS).fill(NO_CODE);
  for (const symbol of used) lengths[symbol] = 0;
  let wanted = 2 * used.length - 2;
  for (const places of placesByLevel(weights).reverse()) {
    let taken = 0;
    for (; taken < used.length && places[taken]! < wanted; taken++) lengths[used[taken]!]!++;
    wanted = 2 * (wanted - taken);
  }
  return lengths;
}

/** Where each symbol stands once it is merged with the paired items of the level before. */
function placesByLevel(weights: Uint32Array): Uint16Array[] {
  const levels: Uint16Array[] = [];
  const allPlaces = new Uint16Array(MAX_CODE_BITS * SYMBOLS);
  const merged = new Uint32Array(2 * SYMBOLS);
  const packages = new Uint32Array(SYMBOLS);
  let packageCount = 0;
  for (let level = 0; level < MAX_CODE_BITS; level++) {
    const places = allPlaces.subarray(level * SYMBOLS);
    let size = 0;
    let next = 0;
    for (let rank = 0; rank < weights.length; rank++) {
      while (next < packageCount && packages[next]! < weights[rank]!) merged[size++] = packages[next++]!;
      places[rank] = size;
      merged[size++] = weights[rank]!;
    }
    while (next < packageCount) merged[size++] = packages[next++]!;
    packageCount = size >> 1;
    for (let pair = 0; pair < packageCount; pair++) packages[pair] = merged[2 * pair]! + merged[2 * pair + 1]!;
    levels.push(places);
  }
  return levels;
}
