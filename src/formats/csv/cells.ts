// From a line of text to its cells, and from a cell to a number.
import type Papa from 'papaparse';

/** Where two fit equally well the earlier one counts. A space stands for any run of spaces and tabs. */
export const SEPARATORS = [';', '\t', '|', ',', ' '] as const;
export type Separator = (typeof SEPARATORS)[number];
export type Splitter = (line: string, separator: Separator) => string[];

const PLAIN_NUMBER = /^[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?$/;
/** With a decimal comma or Fortran's exponent. */
const OTHER_NUMBER = /^[-+]?(\d+(\.\d*|,\d+)?|[.,]\d+)([ed][-+]?\d+)?$/i;
const NOT_FINITE = /^([-+]?)(?:(nan)|inf|infinity|∞)$/i;
/** What stands where a value is missing, and a number in some dress: a date, a price, one with groups of digits. */
const FAILED_NUMBER = /^(n\/?a|null|none|[-?]|#[a-z/0]+[!?]|#n\/a|#{2,}|[^\p{L}\p{Nd}]*\p{Nd}\P{L}*)$/iu;
const DATE_OR_TIME = /\d:\d\d|^\d{1,4}[-/.]\d\d?[-/.]\d{1,4}$/;
const COMMENT = /^\s*(#(?![a-z/0]+[!?]|n\/a)|%|\/\/)/i;

/** Each line is parsed by itself, so that a stray quote in a title cannot swallow the rows below it. */
export async function loadSplitter(): Promise<Splitter> {
  const { Parser } = (await import('papaparse')).default;
  const parsers = new Map(SEPARATORS.map((delimiter) => [delimiter, new Parser({ delimiter })]));
  return (line, separator) => {
    const text = separator === ' ' ? line.trim().replace(/[ \t]+/g, ' ') : line;
    const { data } = parsers.get(separator)!.parse(text, 0, false) as Papa.ParseResult<string[]>;
    return (data[0] ?? []).map((cell) => cell.trim());
  };
}

export function parseNumber(text: string): number | undefined {
  if (PLAIN_NUMBER.test(text)) return Number(text);
  const cell = text.replace(/[＋-９]/g, (fullWidth) => fullWidth.normalize('NFKC')).replaceAll('−', '-');
  if (OTHER_NUMBER.test(cell)) return Number(cell.replace(',', '.').replace(/d/i, 'e'));
  const [found, sign, nan] = NOT_FINITE.exec(cell) ?? [];
  if (found === undefined) return undefined;
  if (nan) return NaN;
  return sign === '-' ? -Infinity : Infinity;
}

/** Text that was not meant for a value, as in a header. */
export function isWording(cell: string): boolean {
  return cell !== '' && parseNumber(cell) === undefined && !FAILED_NUMBER.test(cell);
}

/** What names a row, as a word or a date does. A number with a unit is no label. */
export function isLabel(cell: string): boolean {
  return DATE_OR_TIME.test(cell) || (isWording(cell) && !/^\W*\d/.test(cell));
}

export function isComment(line: string): boolean {
  return COMMENT.test(line);
}

export function withoutCommentMark(line: string): string {
  return line.replace(COMMENT, '');
}
