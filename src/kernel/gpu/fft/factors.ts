const PRIMES = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31];

/** In rising order. Undefined for a length with a factor that has no butterfly. */
export function primeFactors(n: number): number[] | undefined {
  const factors: number[] = [];
  let rest = n;
  for (const prime of PRIMES) {
    for (; rest % prime === 0; rest /= prime) factors.push(prime);
  }
  return rest === 1 ? factors : undefined;
}

/** Every way to write `n` as a product of up to `count` falling factors, none above `largest`. */
export function factorings(n: number, count: number, largest: number): number[][] {
  if (n === 1) return [[]];
  const found: number[][] = [];
  for (let factor = Math.min(n, largest); factor > 1 && factor ** count >= n; factor--) {
    if (n % factor === 0) found.push(...factorings(n / factor, count - 1, factor).map((rest) => [factor, ...rest]));
  }
  return found;
}
