// Draws the spectrogram of a WAV file.
//   npm run example -- spectrogram                     a made-up sweep, written to the temporary folder
//   npm run example -- spectrogram IN.wav OUT.png      your own
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { add, argmax, astype, flip, load, log10, max, mean, mul, open, save, saveImage, sin } from 'pinlane';
import { spectrogram, square, type Device } from 'pinlane';

const DECIBELS_SHOWN = 90;

/** Four seconds that rise from 500 to 3500 Hz. */
async function madeUpSweep(gpu: Device): Promise<string> {
  const [rate, path] = [8000, join(await mkdtemp(join(tmpdir(), 'pinlane-')), 'sweep.wav')];
  const seconds = gpu.linspace(0, 4, 4 * rate, { endpoint: false });
  const turns = add(mul(seconds, 500), mul(square(seconds), 375));
  await save(path, await astype(sin(mul(turns, 2 * Math.PI)), 'float32').download(), { rate });
  return path;
}

await using gpu = await open();
const input = process.argv[2] ?? (await madeUpSweep(gpu));
const output = process.argv[3] ?? `${input}.png`;
const sound = await load(input);
const mono = mean(await gpu.upload(sound), { axis: 1 });
const { frequencies, values } = spectrogram(mono, { fs: sound.rate, window: 'hann', nperseg: 512, noverlap: 448 });

const decibels = mul(log10(values), 10);
const loudest = Number(await max(decibels).item());
await saveImage(output, await flip(decibels, { axis: 0 }).download(), { range: [loudest - DECIBELS_SHOWN, loudest] });

const bins = await argmax(values, { axis: 0 }).values('int32');
const hertz = (time: number): string => frequencies[bins.at(time)!]!.toFixed(0);
console.log(`The strongest tone goes from ${hertz(0)} Hz to ${hertz(-1)} Hz. Wrote ${output}`);
