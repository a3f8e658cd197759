// Forward transforms of a few values in one thread's registers. Negating costs nothing on the card.
import { range } from '../lists.js';
import type { Operand } from '../operand.js';
import type { Complex, TransformBuilder } from './builder.js';
import { primeFactors } from './factors.js';

/** exp(-2 pi i steps / n), exact at each quarter turn. */
export function rootOfUnity(steps: number, n: number): Complex<number> {
  const quarters = Math.round((4 * steps) / n);
  const angle = (Math.PI * (4 * steps - quarters * n)) / (2 * n);
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const turned: Complex<number>[] = [
    [cos, -sin],
    [-sin, -cos],
    [-cos, sin],
    [sin, cos],
  ];
  return turned[quarters % 4]!;
}

export class Butterflies {
  constructor(private readonly builder: TransformBuilder) {}

  conjugate([re, im]: Complex): Complex {
    return [re, this.builder.unary('neg', im)];
  }

  sum(a: Complex, b: Complex): Complex {
    return [this.builder.add(a[0], b[0]), this.builder.add(a[1], b[1])];
  }

  difference(a: Complex, b: Complex): Complex {
    return [this.builder.binary('sub', a[0], b[0]), this.builder.binary('sub', a[1], b[1])];
  }

  scaled([re, im]: Complex, factor: Operand | number): Complex {
    return [this.builder.binary('mul', re, factor), this.builder.binary('mul', im, factor)];
  }

  /** `a * factor + addend`. */
  scaledSum(a: Complex, factor: number, addend: Complex): Complex {
    if (Math.abs(factor) === 1) return factor > 0 ? this.sum(addend, a) : this.difference(addend, a);
    return [this.builder.multiplyAdd(a[0], factor, addend[0]), this.builder.multiplyAdd(a[1], factor, addend[1])];
  }

  product(a: Complex, [re, im]: Complex<Operand | number>): Complex {
    const { builder } = this;
    const [first, second] = this.scaled(this.timesI(a), im);
    return [builder.multiplyAdd(a[0], re, first), builder.multiplyAdd(a[1], re, second)];
  }

  private timesI([re, im]: Complex): Complex {
    return [this.builder.unary('neg', im), re];
  }

  /** `a + root b` and `a - root b`. The larger part of the root is taken out, so that its product fuses with the sums. */
  private twoPoint(a: Complex, b: Complex, [re, im]: Complex<number>): Complex[] {
    if (Math.abs(im) > Math.abs(re)) return this.twoPoint(a, this.timesI(b), [im, -re]);
    const turned = im === 0 ? b : this.scaledSum(this.timesI(b), im / re, b);
    return [this.scaledSum(turned, re, a), this.scaledSum(turned, -re, a)];
  }

  /** Results k and p - k share their products: cosines weigh the sums of mirrored values, and sines their differences. */
  private oddPrime(values: readonly Complex[]): Complex[] {
    const p = values.length;
    const half = range((p - 1) / 2).map((index) => index + 1);
    const sums = half.map((j) => this.sum(values[j]!, values[p - j]!));
    const differences = half.map((j) => this.timesI(this.difference(values[j]!, values[p - j]!)));
    const results = [sums.reduce((total, term) => this.sum(total, term), values[0]!)];
    for (const k of half) {
      const roots = half.map((j) => rootOfUnity(j * k, p));
      const even = sums.reduce((total, term, index) => this.scaledSum(term, roots[index]![0], total), values[0]!);
      const sines = roots.map(([, im]) => im);
      const largest = sines.reduce((a, b) => (Math.abs(b) > Math.abs(a) ? b : a));
      const odd = differences.reduce(
        (total, term, index) =>
          sines[index] === largest ? total : this.scaledSum(term, sines[index]! / largest, total),
        differences[sines.indexOf(largest)]!,
      );
      results[k] = this.scaledSum(odd, largest, even);
      results[p - k] = this.scaledSum(odd, -largest, even);
    }
    return results;
  }

  /** Cooley and Tukey's step, for a power of the prime `p`. */
  private primePower(values: readonly Complex[], p: number): Complex[] {
    const n = values.length;
    const parts = range(p).map((first) => this.transform(values.filter((_, index) => index % p === first)));
    const joined = range(n / p).map((k) => {
      const legs = parts.map((part) => part[k]!);
      if (p === 2) return this.twoPoint(legs[0]!, legs[1]!, rootOfUnity(k, n));
      return this.oddPrime(legs.map((leg, j) => (j * k === 0 ? leg : this.product(leg, rootOfUnity(j * k, n)))));
    });
    return range(p).flatMap((leg) => joined.map((legs) => legs[leg]!));
  }

  /** Good and Thomas's step: lengths without a common factor need no twiddles between them. */
  private coprime(values: readonly Complex[], width: number): Complex[] {
    const n = values.length;
    const height = n / width;
    const rows = range(height).map((row) =>
      this.transform(range(width).map((column) => values[(row * width + column * height) % n]!)),
    );
    const columns = range(width).map((column) => this.transform(rows.map((row) => row[column]!)));
    return range(n).map((k) => columns[k % width]![k % height]!);
  }

  transform(values: readonly Complex[]): Complex[] {
    if (values.length === 1) return [...values];
    const primes = primeFactors(values.length)!;
    const p = primes[0]!;
    const power = p ** primes.filter((prime) => prime === p).length;
    return power === values.length ? this.primePower(values, p) : this.coprime(values, power);
  }
}
