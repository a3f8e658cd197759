// Moving frames for the recording benchmark, made of real pictures or of noise.
import { randomFillSync } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { convertIndexedToRgb, decode } from 'fast-png';

export interface Image {
  width: number;
  height: number;
  rgba: Uint8Array;
}

export function readPng(path: string): Image {
  const png = decode(readFileSync(path));
  const { width, height } = png;
  const samples = png.palette ? convertIndexedToRgb(png) : png.data;
  const channels = samples.length / (width * height);
  if (!(samples instanceof Uint8Array) || channels < 3) throw new Error(`${path} is not an 8-bit colour picture.`);
  const rgba = new Uint8Array(4 * width * height).fill(255);
  for (let index = 0; index < samples.length; index++) {
    rgba[4 * Math.floor(index / channels) + (index % channels)] = samples[index]!;
  }
  return { width, height, rgba };
}

/** Bands of the pictures, each at its own size and repeated sideways, which scroll by another step for each band. */
export function mosaic(pictures: readonly Image[], width: number, height: number, frame: number): Uint8Array {
  const pixels = new Uint8Array(4 * width * height);
  const rows = pictures.flatMap((picture, band) =>
    Array.from({ length: picture.height }, (_, y) => ({
      row: picture.rgba.subarray(4 * y * picture.width, 4 * (y + 1) * picture.width),
      shift: 4 * ((frame * (7 + 4 * band)) % picture.width),
    })),
  );
  for (let y = 0; y < height; y++) {
    const { row, shift } = rows[(y + 3 * frame) % rows.length]!;
    for (let x = 0, from = shift; x < 4 * width; from = 0) {
      const part = row.subarray(from, from + 4 * width - x);
      pixels.set(part, 4 * y * width + x);
      x += part.length;
    }
  }
  return pixels;
}

export function noise(width: number, height: number): Uint8Array {
  return randomFillSync(new Uint8Array(4 * width * height));
}

/** What every row of the benchmark works on. */
export interface Scene {
  readonly width: number;
  readonly height: number;
  /** RGBA. A row goes round and round them. */
  readonly frames: readonly Uint8Array[];
}

/** A line of the result. */
export interface Figure {
  readonly what: string;
  readonly measured: string;
  /** Absent for a figure that is only reported. */
  readonly goal?: { readonly text: string; readonly met: boolean };
}

export function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(share * values.length))]!;
}
