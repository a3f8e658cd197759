// Colour maps as paths through Oklch, along which the lightness that an eye sees changes evenly.
import { clamp } from '../../core/size.js';

type Colour = readonly [number, number, number];

export const COLORMAPS = ['viridis', 'magma', 'gray', 'coolwarm'] as const;
export type Colormap = (typeof COLORMAPS)[number];

/** Evenly spaced stops of lightness, chroma, and hue in degrees. */
const PATHS: Record<Exclude<Colormap, 'gray'>, readonly Colour[]> = {
  viridis: [
    [0.28, 0.13, 318],
    [0.44, 0.1, 264],
    [0.6, 0.095, 192],
    [0.76, 0.17, 143],
    [0.92, 0.185, 102],
  ],
  magma: [
    [0.1, 0.02, 275],
    [0.32, 0.15, 300],
    [0.54, 0.18, 352],
    [0.76, 0.145, 402],
    [0.98, 0.08, 466],
  ],
  coolwarm: [
    [0.48, 0.18, 270],
    [0.72, 0.13, 264],
    [0.92, 0, 264],
    [0.72, 0.13, 40],
    [0.48, 0.19, 22],
  ],
};

/** Oklab's definition: from lightness and two opponent axes to the cube roots of the cones' responses, and on to light. */
const TO_CONES: readonly Colour[] = [
  [1, 0.39634, 0.2158],
  [1, -0.10556, -0.06385],
  [1, -0.08948, -1.29149],
];
const TO_LINEAR_RGB: readonly Colour[] = [
  [4.07674, -3.30771, 0.23097],
  [-1.26844, 2.60976, -0.34132],
  [-0.0042, -0.70341, 1.70761],
];

const LEVELS = 256;

function multiply(matrix: readonly Colour[], vector: readonly number[]): number[] {
  return matrix.map((row) => row.reduce((sum, weight, index) => sum + weight * vector[index]!, 0));
}

function srgbByte(light: number): number {
  const coded = light <= 0.0031308 ? 12.92 * light : 1.055 * light ** (1 / 2.4) - 0.055;
  return Math.round(255 * clamp(coded, 0, 1));
}

/** Lightness and two opponent axes. A stop without chroma takes the hue of its neighbour. */
function pointOn(path: readonly Colour[], share: number): Colour {
  const place = share * (path.length - 1);
  const index = Math.min(Math.floor(place), path.length - 2);
  const [from, to] = [path[index]!, path[index + 1]!];
  const mix = (start: number, end: number): number => start + (place - index) * (end - start);
  const chroma = mix(from[1], to[1]);
  const hue = (mix(from[1] > 0 ? from[2] : to[2], to[1] > 0 ? to[2] : from[2]) * Math.PI) / 180;
  return [mix(from[0], to[0]), chroma * Math.cos(hue), chroma * Math.sin(hue)];
}

/** The red, green and blue of each level, from the lowest. */
export function paletteOf(colormap: Colormap): Uint8Array {
  const colours = Array.from({ length: LEVELS }, (_, level) => {
    if (colormap === 'gray') return [level, level, level];
    const cones = multiply(TO_CONES, pointOn(PATHS[colormap], level / (LEVELS - 1))).map((root) => root ** 3);
    return multiply(TO_LINEAR_RGB, cones).map(srgbByte);
  });
  return Uint8Array.from(colours.flat());
}

/** The level of a value that is not NaN. Values beyond the range get those of its ends. */
export function levelOf(value: number, low: number, high: number): number {
  if (low === high) return value > high ? LEVELS - 1 : 0;
  // Halves keep the differences of the largest numbers finite.
  return clamp(Math.floor(((value / 2 - low / 2) / (high / 2 - low / 2)) * LEVELS), 0, LEVELS - 1);
}
