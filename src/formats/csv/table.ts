// Reads a table's rows. Whatever would shift or drop a value is an error that names its line.
import { show } from '../../core/arguments.js';
import type { PinlaneError } from '../../core/errors.js';
import { badFile } from '../file-errors.js';
import { isComment, isLabel, isWording, parseNumber, type Splitter } from './cells.js';
import type { TableLayout } from './layout.js';

type Mark = '.' | ',';

interface MarkUse {
  /** The first cell with this mark. */
  readonly where: string;
  /** Every such cell reads as thousands too, as 1,234 does. */
  mayGroup: boolean;
}

const GROUPED = /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/;

export class TableReader {
  rows = 0;
  private line = 0;
  /** Words below the values are a footer, unless more values follow. */
  private footer: { line: number; fault: PinlaneError } | undefined;
  private firstLabel: string | undefined;
  private readonly marks: Partial<Record<Mark, MarkUse>> = {};
  /** Where a cell would belong to the table, which has none there. Notes further off are not part of it. */
  private readonly borders: number[];

  /** `chosen` is the one column to read, whatever the others hold. */
  constructor(
    private readonly name: string,
    private readonly layout: TableLayout,
    private readonly split: Splitter,
    private readonly chosen?: number,
  ) {
    const { columns } = layout;
    const beside = (step: number): number[] =>
      columns.filter((column, at) => columns[at + step] !== column + step).map((column) => column + step);
    this.borders = [...beside(-1), ...beside(1)];
  }

  /** The values in the next lines of the file. */
  read(lines: readonly string[]): Float64Array {
    const { firstLine, separator } = this.layout;
    const values: number[] = [];
    for (const line of lines) {
      if (this.line++ < firstLine || isComment(line)) continue;
      const cells = this.split(line, separator);
      if (cells.some(Boolean)) this.readRow(cells, values);
    }
    return new Float64Array(values);
  }

  /** After the last line. Returns what the user should be warned of. */
  finish(): string[] {
    const { name, footer, marks } = this;
    const hasSemicolons = this.layout.separator === ';';
    if (marks[',']?.mayGroup && !hasSemicolons) {
      const doubt = `${marks[','].where}, whose comma may be a decimal one or mark thousands.`;
      throw badFile(name, `${doubt} Save the numbers with decimal points, and without marks for thousands.`);
    }
    const point = hasSemicolons && marks['.']?.mayGroup && marks['.'].where;
    const { isHeaderInDoubt, firstLine } = this.layout;
    const label = this.chosen === undefined && this.firstLabel;
    return [
      ...(isHeaderInDoubt ? [`Line ${firstLine} of ${name} starts with text, and is taken for a header.`] : []),
      ...(label ? [`In ${name}, ${label}. Columns of text or dates are left out.`] : []),
      ...(point ? [`In ${name}, ${point}. Its point is taken for a decimal one, not for a mark of thousands.`] : []),
      ...(footer ? [`The text in ${name} from line ${footer.line} on is not part of its table, and is left out.`] : []),
    ];
  }

  private readRow(cells: readonly string[], values: number[]): void {
    const columns = this.chosen === undefined ? this.layout.columns : [this.chosen];
    const lacksNumber = (column: number): boolean => parseNumber(cells[column] ?? '') === undefined;
    if (this.layout.columns.every(lacksNumber) && cells.some(isWording)) {
      this.footer ??= { line: this.line, fault: this.notNumber(cells[columns[0]!] ?? '', columns[0]!) };
      return;
    }
    if (this.footer) throw this.footer.fault;
    for (const column of columns) {
      const cell = cells[column] ?? '';
      const value = parseNumber(cell);
      if (value === undefined) throw this.notNumber(cell, column);
      if (cell.includes('.')) this.noteMark('.', cell, column);
      else if (cell.includes(',')) this.noteMark(',', cell, column);
      values.push(value);
    }
    this.rows++;
    for (const column of this.borders) if (cells[column]) this.checkOutsider(cells[column], column);
  }

  private checkOutsider(cell: string, column: number): void {
    if (isLabel(cell)) {
      this.firstLabel ??= this.where(cell, column);
    } else if (this.chosen === undefined || parseNumber(cell) !== undefined) {
      throw badFile(this.name, `${this.where(cell, column)}, where other rows have no number. Correct or remove it.`);
    }
  }

  private noteMark(mark: Mark, cell: string, column: number): void {
    const use = (this.marks[mark] ??= { where: this.where(cell, column), mayGroup: true });
    use.mayGroup &&= GROUPED.test(cell);
    const { '.': point, ',': comma } = this.marks;
    if (!point || !comma) return;
    const remedy = 'Save the numbers with one decimal mark, and without marks for thousands.';
    throw badFile(this.name, `${point.where}, with a point, and ${comma.where}, with a comma. ${remedy}`);
  }

  private where(cell: string, column: number): string {
    return `line ${this.line} has ${cell === '' ? 'nothing' : show(cell)} in column ${column + 1}`;
  }

  private notNumber(cell: string, column: number): PinlaneError {
    const { columns, names } = this.layout;
    const remedy = /\d/.test(cell) ? 'Write it with no unit, brackets or marks for thousands' : 'Put a number there';
    const problem = `${cell === '' ? '' : ', which is not a plain number'}. ${remedy}`;
    const choices = names ? `: ${show(names)}` : ' and its number';
    const choice = columns.length > 1 ? `, or read one other column with --key${choices}` : '';
    return badFile(this.name, `${this.where(cell, column)}${problem}${choice}.`);
  }
}
