// Scripts for the profiler. With `million`: a million events. Otherwise, the README's picture: twelve round trips of a
// quarter of the reference FFT, or of as many rows as the argument says.
import { copy, fft, ifft, open, type Device } from 'pinlane';

async function roundTrip(gpu: Device, rows: number): Promise<void> {
  const shape = [rows, 64, 2048];
  const downloads = [];
  const samples = gpu.allocHost(shape, 'float32');
  const results = gpu.allocHost(shape, 'complex64');
  for (let piece = 0; piece < 12; piece++) {
    const signal = await gpu.upload(samples, { name: 'signal' });
    const spectrum = fft(signal);
    const restored = ifft(spectrum, { consume: true });
    downloads.push(copy(results, restored));
    signal.dispose();
    restored.dispose();
  }
  await Promise.all(downloads);
}

function millionEvents(gpu: Device): void {
  for (let round = 0; round < 470_000; round++) gpu.empty(256).dispose();
  for (let round = 0; round < 20_000; round++) gpu.zeros(256).dispose();
}

const gpu = await open();
if (process.argv[2] === 'million') millionEvents(gpu);
else await roundTrip(gpu, Number(process.argv[2] ?? 500));
console.log(`The script's peak resident memory: ${Math.round(process.resourceUsage().maxRSS / 1000)} MB`);
