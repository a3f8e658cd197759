// Floats as NumPy prints them: with the fewest digits that tell a value from its neighbours in its own dtype.

/** Rounds a number to the dtype that is being printed. */
export type Narrow = (value: number) => number;

const MOST_DECIMALS = 8;
const POSITIONAL_FROM = 1e-4;
const WIDEST_POSITIONAL_RATIO = 1000;
/** More than any double needs to show whether it lies exactly between two shorter decimals. */
const EXACT_DIGITS = 60;

/** `digits` with a point after the first, times ten to the `exponent`. */
interface Decimal {
  digits: string;
  exponent: number;
}

interface Parts {
  whole: string;
  fraction: string;
}

function exactDecimal(magnitude: number): Decimal {
  const [mantissa = '', exponent] = magnitude.toExponential(EXACT_DIGITS).split('e');
  return { digits: mantissa.replace('.', ''), exponent: Number(exponent) };
}

/** The shortest decimal of at least `least` digits that reads back as `value`, or the nearest of `most` digits. */
function decimalOf(value: number, narrow: Narrow, least = 1, most = Infinity): Decimal {
  const magnitude = Math.abs(value);
  if (magnitude === 0) return { digits: '0', exponent: 0 };
  const { digits, exponent } = exactDecimal(magnitude);
  for (let count = least; ; count++) {
    const below = BigInt(digits.slice(0, count));
    const readsBack = (candidate: bigint): boolean =>
      narrow(Number(`${candidate}e${exponent + 1 - count}`)) === magnitude;
    const [belowFits, aboveFits] = [readsBack(below), readsBack(below + 1n)];
    if (!belowFits && !aboveFits && count < most) continue;
    const rest = digits.slice(count).replace(/0+$/, '');
    const aboveIsNearer = rest === '5' ? below % 2n === 1n : rest > '5';
    const roundsUp = belowFits === aboveFits ? aboveIsNearer : aboveFits;
    const chosen = String(roundsUp ? below + 1n : below);
    return { digits: chosen.replace(/0+$/, ''), exponent: exponent + chosen.length - count };
  }
}

function positionalParts({ digits, exponent }: Decimal): Parts {
  if (exponent < 0) return { whole: '0', fraction: '0'.repeat(-exponent - 1) + digits };
  return { whole: digits.slice(0, exponent + 1).padEnd(exponent + 1, '0'), fraction: digits.slice(exponent + 1) };
}

function signOf(value: number, plus: string): string {
  return value < 0 || Object.is(value, -0) ? '-' : plus;
}

function exponentText(exponent: number, width: number): string {
  return `e${signOf(exponent, '+')}${String(Math.abs(exponent)).padStart(width, '0')}`;
}

function notFiniteText(value: number, plus: string): string {
  return signOf(value, plus) + (Number.isNaN(value) ? 'nan' : 'inf');
}

export function widest(texts: readonly string[]): number {
  return texts.reduce((width, text) => Math.max(width, text.length), 0);
}

export interface FloatStyle {
  narrow: Narrow;
  /** The magnitude from which an exponent is written. */
  scientificFrom: number;
  /** What stands before a value that is not negative. */
  plus: '' | '+';
}

/** One value alone, with all the digits that it needs and no point if it is whole. */
export function floatText(value: number, { narrow, scientificFrom, plus }: FloatStyle): string {
  if (!Number.isFinite(value)) return notFiniteText(value, plus);
  const decimal = decimalOf(value, narrow);
  const scientific = value !== 0 && (Math.abs(value) < POSITIONAL_FROM || Math.abs(value) >= scientificFrom);
  const { whole, fraction } = positionalParts(scientific ? { ...decimal, exponent: 0 } : decimal);
  const exponent = scientific ? exponentText(decimal.exponent, 2) : '';
  return signOf(value, plus) + whole + (fraction && `.${fraction}`) + exponent;
}

function needsExponents(finite: readonly number[], { narrow, scientificFrom }: FloatStyle): boolean {
  const magnitudes = finite.filter((value) => value !== 0).map(Math.abs);
  const largest = magnitudes.reduce((a, b) => Math.max(a, b), 0);
  const smallest = magnitudes.reduce((a, b) => Math.min(a, b), Infinity);
  if (largest >= scientificFrom || smallest < narrow(POSITIONAL_FROM)) return true;
  return narrow(largest / smallest) > WIDEST_POSITIONAL_RATIO;
}

function positionalColumn(finite: readonly number[], { narrow, plus }: FloatStyle): string[] {
  const parts = finite.map((value) => {
    const most = exactDecimal(Math.abs(value)).exponent + 1 + MOST_DECIMALS;
    return positionalParts(decimalOf(value, narrow, 1, most));
  });
  const decimals = widest(parts.map(({ fraction }) => fraction));
  return parts.map(({ whole, fraction }, i) => `${signOf(finite[i]!, plus)}${whole}.${fraction.padEnd(decimals)}`);
}

function scientificColumn(finite: readonly number[], { narrow, plus }: FloatStyle): string[] {
  const shortest = finite.map((value) => decimalOf(value, narrow, 1, 1 + MOST_DECIMALS));
  const count = widest(shortest.map(({ digits }) => digits));
  const exponentWidth = Math.max(2, widest(shortest.map(({ exponent }) => String(Math.abs(exponent)))));
  return finite.map((value) => {
    const { digits, exponent } = decimalOf(value, narrow, count, count);
    const mantissa = `${digits[0]}.${digits.slice(1).padEnd(count - 1, '0')}`;
    return signOf(value, plus) + mantissa + exponentText(exponent, exponentWidth);
  });
}

/** Values in one notation and of one width, with their points under each other. */
export function floatColumn(values: readonly number[], style: FloatStyle): string[] {
  const finite = values.filter(Number.isFinite);
  const column = (needsExponents(finite, style) ? scientificColumn : positionalColumn)(finite, style);
  let next = 0;
  const texts = values.map((value) => (Number.isFinite(value) ? column[next++]! : notFiniteText(value, style.plus)));
  const width = widest(texts);
  return texts.map((text) => text.padStart(width));
}
