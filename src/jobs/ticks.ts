// The numbers and units along the axes of a picture.
import { clamp } from '../core/size.js';

/** 1, 2 or 5 times a power of ten, for about `count` ticks. */
export function tickStep(span: number, count: number): number {
  const power = 10 ** Math.floor(Math.log10(span / count));
  return [1, 2, 5, 10].find((factor) => factor * power >= span / count)! * power;
}

export function ticks(low: number, high: number, step: number): number[] {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, index) => (first + index) * step);
}

export function figure(value: number): string {
  return String(Number(value.toPrecision(5))).replace('-', '\u2212');
}

/** `perCycle` is how many of the unit make one cycle a sample. */
export function frequencyUnit(rate: number | undefined): { name: string; perCycle: number } {
  if (rate === undefined) return { name: 'cycles per sample', perCycle: 1 };
  const power = clamp(Math.floor(Math.log10(rate / 4) / 3), 0, 3);
  return { name: ['Hz', 'kHz', 'MHz', 'GHz'][power]!, perCycle: rate / 1000 ** power };
}

const SECONDS = { h: 3600, min: 60, s: 1, ms: 1e-3, µs: 1e-6, ns: 1e-9 };
const SAMPLES = { 'billions of samples': 1e9, 'millions of samples': 1e6, 'thousands of samples': 1e3, samples: 1 };

/** The largest unit of which `samples` make several. `perSample` is how many of it make one sample. */
export function timeUnit(samples: number, rate: number | undefined): { name: string; perSample: number } {
  const units = Object.entries(rate === undefined ? SAMPLES : SECONDS);
  const [name, size] = units.find(([, each]) => samples / (rate ?? 1) >= 6 * each) ?? units.at(-1)!;
  return { name, perSample: 1 / (rate ?? 1) / size };
}
