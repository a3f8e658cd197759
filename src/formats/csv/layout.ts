// Finds the table in the first lines of a text file: its separator, its columns, and where its header ends.
import { show } from '../../core/arguments.js';
import { badFile } from '../file-errors.js';
import { isComment, isLabel, isWording, parseNumber, SEPARATORS, withoutCommentMark } from './cells.js';
import type { Separator, Splitter } from './cells.js';

/** The table must start within these. */
export const SAMPLE_LINES = 2000;

/** This much of a line shows its separator. */
const TELLING_LENGTH = 4096;

export interface TableLayout {
  readonly separator: Separator;
  /** The first line of values, from 0. */
  readonly firstLine: number;
  /** Where in a line the table's cells are. Columns of labels, and empty ones, are none of them. */
  readonly columns: readonly number[];
  /** One for each of the columns, where a header has them. */
  readonly names: string[] | undefined;
  /** The header's last line may be a row of values with a fault in its first cell. */
  readonly isHeaderInDoubt: boolean;
}

interface Row {
  readonly cells: string[];
  readonly isComment: boolean;
  /** A letter for each cell up to the last that is filled: `n` for a number, `t` for other text, `.` for nothing. */
  readonly pattern: string;
}

function rowOf(line: string, separator: Separator, split: Splitter): Row {
  const cells = split(withoutCommentMark(line), separator);
  if (isComment(line)) return { cells, isComment: true, pattern: '' };
  const filled = cells.slice(0, cells.findLastIndex(Boolean) + 1);
  const letters = filled.map((cell) => (cell === '' ? '.' : parseNumber(cell) === undefined ? 't' : 'n'));
  return { cells, isComment: false, pattern: letters.join('') };
}

const hasNumbers = ({ pattern }: Row): boolean => pattern.includes('n');
const hasOnlyNumbers = (row: Row): boolean => hasNumbers(row) && !row.pattern.includes('t');

function countNumbers(rows: readonly Row[]): number {
  return rows.reduce((sum, { pattern }) => sum + pattern.split('n').length - 1, 0);
}

/** The one that gives the most numbers, above all in rows that hold nothing else. */
function chooseSeparator(lines: readonly string[], split: Splitter): Separator {
  const scores = SEPARATORS.map((separator) => {
    const rows = lines.map((line) => rowOf(line.slice(0, TELLING_LENGTH), separator, split));
    return countNumbers(rows) + countNumbers(rows.filter(hasOnlyNumbers));
  });
  return SEPARATORS[scores.indexOf(Math.max(...scores))]!;
}

/** The pattern of most rows. Settings above a table have numbers too, but beside their names. */
function usualPattern(rows: readonly Row[]): string | undefined {
  const [numeric, pure] = [rows.filter(hasNumbers), rows.filter(hasOnlyNumbers)];
  const counts = new Map<string, number>();
  let usual: string | undefined;
  for (const { pattern } of pure.length > 1 || pure[0] === numeric.at(-1) ? pure : numeric) {
    counts.set(pattern, (counts.get(pattern) ?? 0) + 1);
    if (counts.get(pattern)! >= (counts.get(usual ?? '') ?? 0)) usual = pattern;
  }
  return usual;
}

/** A first row of values that has a fault must not pass for a header, and so go missing. */
function isHeading({ cells, pattern, isComment }: Row, usual: string): boolean {
  const first = cells[usual.indexOf('n')] ?? '';
  if (isComment || isWording(first)) return true;
  if (cells.some(isWording) && (first === '' || pattern.length < usual.length)) return true;
  // A line of units has a dash where there is none.
  if (first === '-') return !pattern.includes('n');
  if (usual.startsWith('t') && pattern.startsWith('.n')) return true;
  // pandas numbers the columns that have no names, and leaves the index's cell empty.
  return cells.length > 1 && cells.every((cell, at) => cell === (at === 0 ? '' : String(at - 1)));
}

/** Oscilloscopes number their channels from 1, and anything else in such a line is more like values. */
function resemblesValues({ cells, pattern }: Row, usual: string): boolean {
  if (pattern !== usual.replace('n', 't')) return false;
  const at = usual.indexOf('n');
  return (
    /\d[.,]\d/.test(cells[at]!) || cells.slice(at + 1, usual.length).some((cell, index) => cell !== String(index + 1))
  );
}

/**
 * From the nearest line that tells the columns apart, since one of units may lie below it. Between spaces, names are
 * in their places only in a line of the table's `width`.
 */
function findNames(header: readonly Row[], columns: readonly number[], width?: number): string[] | undefined {
  return header
    .filter(({ cells }) => (width === undefined ? cells[columns.at(-1)!] : cells.length === width))
    .map(({ cells }) => columns.map((column) => cells[column] ?? ''))
    .findLast((names) => new Set(names).size === names.length);
}

function layoutWith(name: string, lines: readonly string[], separator: Separator, split: Splitter): TableLayout {
  const rows = lines.map((line) => rowOf(line, separator, split));
  const usual = usualPattern(rows);
  if (usual === undefined) {
    const last = lines.findLastIndex((line) => line.trim() !== '');
    throw badFile(
      name,
      `it is of an unknown format: text with no row of plain numbers in its first ${SAMPLE_LINES} lines` +
        `${last < 0 ? '' : ` (line ${last + 1} is ${show(lines[last])})`}. Besides tables of numbers without units, ` +
        '.npy, .npz, .wav, .mat and .h5 files are read.',
    );
  }
  const firstUsual = rows.findIndex(({ pattern }) => pattern === usual);
  const firstLine = rows.slice(0, firstUsual).findLastIndex((row) => isHeading(row, usual)) + 1;
  const isColumn = (cell: string, at: number): boolean => usual[at] === 'n' || (usual[at] === 't' && !isLabel(cell));
  const columns = rows[firstUsual]!.cells.flatMap((cell, at) => (isColumn(cell, at) ? [at] : []));
  const header = rows.slice(0, firstLine);
  const names = findNames(header, columns, separator === ' ' ? usual.length : undefined);
  return {
    separator,
    firstLine,
    columns,
    names,
    isHeaderInDoubt: firstLine > 0 && resemblesValues(header.at(-1)!, usual),
  };
}

/** `lines` are the first of the file. */
export function findLayout(name: string, lines: readonly string[], split: Splitter): TableLayout {
  const layout = layoutWith(name, lines, chooseSeparator(lines, split), split);
  if (layout.separator !== ',' || layout.columns.length !== 2 || layout.names) return layout;
  // Lines such as 1,5 are two whole numbers, or one with a decimal comma.
  const values = lines.slice(layout.firstLine).filter((line) => /^\s*[-+]?\d/.test(line));
  if (!values.every((line) => /^\s*[-+]?\d+(,\d+(e[-+]?\d+)?)?\s*$/i.test(line))) return layout;
  if (values.some((line) => /-0,|,0\d/.test(line))) return layoutWith(name, lines, ';', split);
  if (layout.firstLine === 0 || isComment(lines[layout.firstLine - 1]!)) return layout;
  throw badFile(
    name,
    `${show(values[0])}, below a header of one name, may be two numbers or one with a decimal comma. ` +
      'Name both columns in the header, or save the numbers with decimal points.',
  );
}
