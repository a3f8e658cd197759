// Optical coherence tomography: turns a camera's spectra into profiles of depth, in one pass on a GPU.
//   npm run example -- oct                     made-up spectra of a tilted mirror
//   npm run example -- oct IN.npy OUT.png      your own, as lines by pixels
import { abs, add, argmax, astype, cos, expandDims, fuse, getWindow, load, log10, mean, mul } from 'pinlane';
import { open, rfft, saveImage, sub, transpose, type Device, type DeviceArray } from 'pinlane';

/** A reflector gives as many fringes across the spectrum as it is deep. This one sinks from 100 to 355. */
function madeUpSpectra(gpu: Device): DeviceArray {
  const phase = gpu.linspace(0, 2 * Math.PI, 2048, { endpoint: false });
  const fringes = cos(mul(expandDims(gpu.arange(100, 356), 1), phase));
  const lamp = sub(2000, mul(cos(phase), 1000));
  const noise = gpu.random(fringes.shape, { kind: 'normal', seed: 1 });
  return astype(add(lamp, mul(add(fringes, noise), 50)), 'int16');
}

const toDecibels = fuse((raw: DeviceArray, background: DeviceArray, window: DeviceArray) =>
  mul(log10(abs(rfft(mul(sub(astype(raw, 'float32'), background), window)))), 20),
);

const [input, output] = process.argv.slice(2);
await using gpu = await open();
const raw = input ? await gpu.upload(await load(input)) : gpu.scope(() => madeUpSpectra(gpu));
const background = astype(mean(raw, { axis: 0 }), 'float32');
const window = await gpu.upload(Float32Array.from(getWindow('hann', raw.shape.at(-1)!)));
const image = toDecibels(raw, background, window);

const depths = await argmax(image, { axis: -1 }).values('int32');
console.log(`The brightest layer runs from depth ${depths[0]!} to ${depths.at(-1)!}.`);
console.log(`Passes over memory on ${gpu.id}: ${toDecibels.explain(raw, background, window).length}`);
if (output) await saveImage(output, await transpose(image).download(), { colormap: 'gray' });
