// A picture in memory, on which to paint pixels and to write.
import { clamp } from '../../core/size.js';
import { strokesOf, type Point } from './font.js';
import type { Pixels } from './png.js';

export interface TextStyle {
  /** The share of the text that lies before its place: 0, a half, or 1. */
  readonly anchor?: number;
  readonly scale?: number;
  /** It reads from the bottom up. */
  readonly upward?: boolean;
}

const INK = 40;
const PEN_WIDTH = 1.15;

/** From a point to the line between the origin and (dx, dy). */
function distance(x: number, y: number, dx: number, dy: number): number {
  const share = clamp((x * dx + y * dy) / (dx * dx + dy * dy || 1), 0, 1);
  return Math.sqrt((x - share * dx) ** 2 + (y - share * dy) ** 2);
}

/** White at first. Lines and text are dark, and are for its white parts. */
export class Canvas implements Pixels {
  readonly channels = 3;
  private readonly bytes: Uint8Array;

  constructor(
    readonly width: number,
    readonly height: number,
  ) {
    this.bytes = new Uint8Array(3 * width * height).fill(255);
  }

  readonly fillRow = (row: number, into: Uint8Array): void => {
    into.set(this.bytes.subarray(3 * row * this.width, 3 * (row + 1) * this.width));
  };

  paint(x: number, y: number, palette: Uint8Array, level: number): void {
    for (let part = 0; part < 3; part++) this.bytes[3 * (y * this.width + x) + part] = palette[3 * level + part]!;
  }

  line(from: Point, to: Point, pen = 1): void {
    const span = (axis: 0 | 1, length: number): [number, number] => [
      Math.max(0, Math.floor(Math.min(from[axis], to[axis]) - pen)),
      Math.min(length - 1, Math.ceil(Math.max(from[axis], to[axis]) + pen)),
    ];
    const [[left, right], [top, bottom]] = [span(0, this.width), span(1, this.height)];
    const [fromX, fromY] = from;
    const [dx, dy] = [to[0] - fromX, to[1] - fromY];
    for (let y = top; y <= bottom; y++) {
      for (let x = left; x <= right; x++) {
        const covered = clamp((pen + 1) / 2 - distance(x - fromX, y - fromY, dx, dy), 0, 1);
        const grey = Math.round(255 - covered * (255 - INK));
        const at = 3 * (y * this.width + x);
        for (let part = at; part < at + 3; part++) this.bytes[part] = Math.min(this.bytes[part]!, grey);
      }
    }
  }

  /** The place is on the baseline. */
  text(content: string, [x, y]: Point, { anchor = 0, scale = 1, upward = false }: TextStyle = {}): void {
    const { strokes, width } = strokesOf(content);
    const before = Math.round(anchor * width * scale);
    const place = ([along, up]: Point): Point =>
      upward ? [x - up * scale, y + before - along * scale] : [x - before + along * scale, y - up * scale];
    for (const points of strokes.map((stroke) => stroke.map(place))) {
      for (let end = 1; end < points.length; end++) this.line(points[end - 1]!, points[end]!, PEN_WIDTH * scale);
    }
  }
}
