// Removes 60 Hz mains hum from a signal without leaving the device.
//   npm run example -- mains-hum                          a made-up signal
//   npm run example -- mains-hum IN.npy RATE OUT.npy      your own, along its last axis
import { irfft, load, mul, open, rfft, rfftfreq, save, type HostArray } from 'pinlane';

const MAINS_HZ = 60;
const NOTCH_HZ = 1;

/** A slow wave under louder hum. */
function madeUpSignal(rate: number): HostArray {
  const wave = (hertz: number, index: number): number => Math.sin((2 * Math.PI * hertz * index) / rate);
  const data = new Float32Array(60 * rate).map((_, index) => wave(1.2, index) + 2 * wave(MAINS_HZ, index));
  return { data, shape: [data.length], dtype: 'float32' };
}

function rootMeanSquare({ data }: HostArray): string {
  let sum = 0;
  for (const value of data) sum += Number(value) ** 2;
  return Math.sqrt(sum / data.length).toFixed(3);
}

const [input, rateText = '360', output] = process.argv.slice(2);
const rate = Number(rateText);
const signal = input ? await load(input) : madeUpSignal(rate);
const n = signal.shape.at(-1)!;
const notch = Float32Array.from(rfftfreq(n, 1 / rate), (hertz) => Number(Math.abs(hertz - MAINS_HZ) > NOTCH_HZ));

await using gpu = await open();
using response = await gpu.upload(notch, { name: 'notch' });
const spectrum = rfft(await gpu.upload(signal, { name: 'signal' }), { consume: true });
using clean = irfft(mul(spectrum, response, { consume: true }), { n, consume: true });
const result = await clean.download();

console.log(`RMS with hum ${rootMeanSquare(signal)}, without ${rootMeanSquare(result)}`);
console.table(gpu.whos());
if (output) await save(output, result);
