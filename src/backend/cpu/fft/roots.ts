/**
 * Stores exp(-2 pi i k / n), for 0 <= k < n, with its real part at `at` and its imaginary part `gap` further on. The
 * angle is reduced in whole numbers, so that large ones lose nothing and quarter turns are exact.
 */
export function storeRoot(table: Float32Array | Float64Array, at: number, k: number, n: number, gap = 1): void {
  const quarters = Math.round((4 * k) / n);
  const angle = ((4 * k - quarters * n) / n) * (Math.PI / 2);
  const cosine = Math.cos(angle);
  const sine = Math.sin(angle);
  const sign = quarters & 2 ? -1 : 1;
  table[at] = sign * (quarters & 1 ? -sine : cosine);
  table[at + gap] = -sign * (quarters & 1 ? cosine : sine);
}

/** Fills `table` with the first powers of exp(-2 pi i / n). */
export function storeRoots(table: Float32Array | Float64Array, n: number): void {
  for (let k = 0; 2 * k < table.length; k++) storeRoot(table, 2 * k, k, n);
}
