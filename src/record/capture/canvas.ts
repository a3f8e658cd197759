import { DeviceArray } from '../../device/device-array.js';
import type { Device } from '../../device/device.js';

export interface Extent {
  readonly width: number;
  readonly height: number;
}

/** A frame as the shim gives it: four bytes a pixel, the bottom row first. */
export interface Picture extends Extent {
  readonly pixels: Uint8Array | DeviceArray;
}

export const isSameSize = (one: Extent, other: Extent): boolean =>
  one.width === other.width && one.height === other.height;

/** Crops or pads pictures to one size, from the top left. A picture on the GPU stays there. */
export class Canvas implements Disposable {
  private onHost: Uint8Array | undefined;
  private onDevice: DeviceArray | undefined;
  /** The size of the last picture, around which the canvas is clear. */
  private painted: Extent | undefined;

  /** With `flip`, the row that comes first is the top one. */
  constructor(
    private readonly size: Extent,
    private readonly device: Device,
    private readonly flip: boolean,
  ) {}

  /** The result is good until the next call. */
  fit(picture: Picture): Picture['pixels'] {
    const { size } = this;
    const { pixels, width, height } = picture;
    if (isSameSize(picture, size)) return pixels;
    if (this.painted && !isSameSize(picture, this.painted)) this[Symbol.dispose]();
    this.painted = { width, height };
    const [columns, rows] = [Math.min(width, size.width), Math.min(height, size.height)];
    const [from, to] = this.flip ? [0, 0] : [height - rows, size.height - rows];
    if (pixels instanceof DeviceArray) {
      const canvas = (this.onDevice ??= this.device.zeros([size.height, size.width], 'uint32', { name: 'the canvas' }));
      const corner = (array: DeviceArray, row: number): DeviceArray =>
        array.slice(row, row + rows).slice(0, columns, { axis: 1 });
      this.device.scope(() => corner(canvas, to).set(corner(pixels.view('uint32').reshape([height, width]), from)));
      return canvas;
    }
    const canvas = (this.onHost ??= new Uint8Array(4 * size.width * size.height));
    for (let row = 0; row < rows; row++) {
      const start = 4 * width * (from + row);
      canvas.set(pixels.subarray(start, start + 4 * columns), 4 * size.width * (to + row));
    }
    return canvas;
  }

  [Symbol.dispose](): void {
    this.onDevice?.dispose();
    this.onDevice = this.onHost = undefined;
  }
}
