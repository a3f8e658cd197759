// A radar's map of range and speed, from chirps of 16-bit I/Q samples.
//   npm run example -- range-doppler [OUT.png]
import { abs, add, argmax, astype, complex, cos, expandDims, fft, fftshift, fuse, getWindow, log10 } from 'pinlane';
import { mean, mul, open, saveImage, sin, square, stack, take, type Device, type DeviceArray } from 'pinlane';

const [FRAMES, CHIRPS, SAMPLES] = [16, 64, 256];

/** The echo of one target, under noise that is ten times as strong. The last axis has I and Q. */
function madeUpEchoes(gpu: Device, range: number, doppler: number): DeviceArray {
  const turns = (count: number, length: number): DeviceArray => mul(gpu.arange(length), (2 * Math.PI * count) / length);
  const phase = add(expandDims(turns(doppler, CHIRPS), 1), turns(range, SAMPLES));
  const noise = gpu.random([FRAMES, CHIRPS, SAMPLES, 2], { kind: 'normal', seed: 1 });
  return astype(add(mul(stack([cos(phase), sin(phase)], { axis: -1 }), 30), mul(noise, 300)), 'int16');
}

const rangeDoppler = fuse((pairs: DeviceArray, rangeWindow: DeviceArray, dopplerWindow: DeviceArray) => {
  const part = (index: number): DeviceArray => astype(take(pairs, index, { axis: -1 }), 'float32');
  const ranges = fft(mul(complex(part(0), part(1)), rangeWindow));
  const speeds = fft(mul(ranges, expandDims(dopplerWindow, 1)), { axis: 1 });
  return mul(log10(mean(square(abs(speeds)), { axis: 0 })), 10);
});

await using gpu = await open();
const hann = (length: number): Promise<DeviceArray> => gpu.upload(Float32Array.from(getWindow('hann', length)));
const echoes = gpu.scope(() => madeUpEchoes(gpu, 90, -12));
const map = fftshift(rangeDoppler(echoes, await hann(SAMPLES), await hann(CHIRPS)), { axes: 0 });

const peak = Number(await argmax(map).item());
console.log(`A target in range bin ${peak % SAMPLES} and Doppler bin ${Math.floor(peak / SAMPLES) - CHIRPS / 2}.`);
const [output] = process.argv.slice(2);
if (output) await saveImage(output, await map.download());
