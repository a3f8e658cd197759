import type { Schedule } from '../../../kernel/cpu/schedule.js';
import type { Strides } from '../../../kernel/description.js';

/** The tile at hand. It is moved rather than made anew, as there are thousands in a run. */
export class Tile {
  readonly shape: number[];
  /** A bit for each axis on which the edge of the walk cuts it short. */
  cut = 0;
  rows = 1;
  columns = 1;
  private readonly corner: number[];

  constructor(private readonly schedule: Schedule) {
    this.shape = [...schedule.box];
    this.corner = this.shape.map(() => 0);
  }

  moveToBand(band: number): void {
    this.columns = this.move(band, this.schedule.along, this.shape.length);
  }

  moveInBand(tile: number): void {
    this.rows = this.move(tile, 0, this.schedule.along);
  }

  /** Elements from an operand's address to the tile's first position. */
  offset(strides: Strides): number {
    let offset = 0;
    for (let axis = 0; axis < strides.length; axis++) offset += this.corner[axis]! * strides[axis]!;
    return offset;
  }

  /** Returns the number of positions on these axes. */
  private move(number: number, firstAxis: number, endAxis: number): number {
    const { box, walk } = this.schedule;
    let rest = number;
    let positions = 1;
    for (let axis = endAxis - 1; axis >= firstAxis; axis--) {
      const side = box[axis]!;
      const tiles = Math.ceil(walk.shape[axis]! / side);
      const outer = Math.floor(rest / tiles);
      const start = (rest - outer * tiles) * side;
      const length = Math.min(side, walk.shape[axis]! - start);
      this.corner[axis] = start;
      this.shape[axis] = length;
      this.cut = length < side ? this.cut | (1 << axis) : this.cut & ~(1 << axis);
      positions *= length;
      rest = outer;
    }
    return positions;
  }
}
