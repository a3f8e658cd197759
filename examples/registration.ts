// Finds how far one picture has moved against another, by phase correlation.
//   npm run example -- registration                        two noisy views of a made-up scene
//   npm run example -- registration FIXED.npy MOVED.npy    your own, of one shape
import { abs, add, argmax, conj, convolve, div, fuse, irfft2, load, maximum, mul, open, rfft2 } from 'pinlane';
import type { Device, DeviceArray } from 'pinlane';

/** In the second view, the scene lies 17 rows lower and 30 columns further left. */
function madeUpViews(gpu: Device): DeviceArray[] {
  const scene = convolve(gpu.random([400, 400], { seed: 1 }), gpu.ones([3, 3]));
  const view = (top: number, left: number, seed: number): DeviceArray =>
    add(scene.slice(top, top + 240).slice(left, left + 320, { axis: 1 }), gpu.random([240, 320], { seed }));
  return [view(40, 20, 2), view(23, 50, 3)];
}

/** With the magnitudes taken out, what is left of the two spectra is the shift, which comes back as one sharp peak. */
const peakOf = fuse((fixed: DeviceArray, moved: DeviceArray) => {
  const cross = mul(rfft2(moved), conj(rfft2(fixed)));
  return argmax(irfft2(div(cross, maximum(abs(cross), 1e-20)), { shape: fixed.shape }));
});

await using gpu = await open();
const paths = process.argv.slice(2);
const views =
  paths.length > 0 ? await Promise.all(paths.map(async (path) => gpu.upload(await load(path)))) : madeUpViews(gpu);
const [fixed, moved] = views as [DeviceArray, DeviceArray];
const [rows, columns] = fixed.shape as [number, number];

const peak = Number(await peakOf(fixed, moved).item());
const signed = (shift: number, length: number): number => (shift > length / 2 ? shift - length : shift);
console.log(
  `It moved by ${signed(Math.floor(peak / columns), rows)} rows and ${signed(peak % columns, columns)} columns.`,
);
