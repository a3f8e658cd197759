// Straight and premultiplied alpha, on RGBA pixels as little-endian words.
import type { AlphaMode } from '../matroska/tags.js';

const OPAQUE = 255;
/** Of the translucent pixels. Fewer bright ones than this are found at the edge of any shadow. */
const TELLING_SHARE = 0.001;

/** For each alpha, what becomes of each value of a colour. Under alpha 0 there is nothing to divide by, so it stays. */
export function conversionTo(mode: AlphaMode): Uint8Array {
  return Uint8Array.from({ length: 256 * 256 }, (_, index) => {
    const [alpha, colour] = [index >> 8, index & 255];
    if (mode === 'premultiplied') return Math.round((colour * alpha) / OPAQUE);
    return alpha === 0 ? colour : Math.min(255, Math.round((colour * OPAQUE) / alpha));
  });
}

export function convertAlpha(pixels: Int32Array, conversion: Uint8Array): void {
  for (let index = 0; index < pixels.length; index++) {
    const pixel = pixels[index]!;
    if (pixel >>> 24 === OPAQUE || pixel === 0) continue;
    const row = (pixel >>> 24) << 8;
    const red = conversion[row | (pixel & 255)]!;
    const green = conversion[row | ((pixel >> 8) & 255)]!;
    const blue = conversion[row | ((pixel >> 16) & 255)]!;
    pixels[index] = (row << 16) | (blue << 16) | (green << 8) | red;
  }
}

/**
 * What a picture's pixels suggest. One colour above its alpha shows that they are straight. Without one, translucent
 * pixels that come near their alpha look premultiplied. Opaque pixels and dark shadows are much the same either way.
 */
export function guessAlpha(pixels: Int32Array): AlphaMode | undefined {
  let [translucent, telling] = [0, 0];
  for (let index = 0; index < pixels.length; index++) {
    const pixel = pixels[index]!;
    const alpha = pixel >>> 24;
    if (alpha === OPAQUE || pixel === 0) continue;
    const brightest = Math.max(pixel & 255, (pixel >> 8) & 255, (pixel >> 16) & 255);
    // Blending rounds each channel by itself.
    if (brightest > alpha + 1) return 'straight';
    translucent++;
    if (2 * brightest > alpha && alpha >= 16 && alpha < 240) telling++;
  }
  return telling > TELLING_SHARE * translucent ? 'premultiplied' : undefined;
}
