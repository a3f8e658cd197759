// Works out from the speeds of its stages whether a take holds and for how long, and puts that into words.
import { formatSize } from '../../core/size.js';
import { formatRate } from '../units.js';
import type { Finding } from './findings.js';

export type Content = 'pictures' | 'noise';
type Stage = 'encoder' | 'link' | 'disk';

export interface DiskFacts {
  /** Bytes a second, past the page cache. */
  rate: number;
  free: number;
}

export interface EncoderFacts {
  /** Frames a second that are encoded and brought to the host. */
  encoderFps: number;
  /** Raw bytes for each encoded byte. */
  ratio: number;
  /** What a frame adds to the file. */
  frameBytes: number;
  /** The size of the take's default buffer. */
  buffer: number;
}

export interface ContentForecast extends EncoderFacts {
  /** Whether every stage keeps up. */
  holds: boolean;
  /** The slowest stage, and the frames a second that it allows. */
  limit: Stage;
  mostFps: number;
  /** How long the take lasts with no frame dropped or kept waiting, and what is full then. */
  seconds: number;
  until: 'disk' | 'buffer';
}

export interface RecordingForecast extends Record<Content, ContentForecast> {
  device: string;
  width: number;
  height: number;
  fps: number;
  folder: string;
  /** Bytes a second from the card to the host; null on the CPU. */
  linkRate: number | null;
  disk: DiskFacts;
}

interface Stages extends EncoderFacts, Pick<RecordingForecast, 'fps' | 'linkRate' | 'disk'> {
  /** What a frame takes of the buffer until it is encoded. */
  frameRoom: number;
}

export function forecast({ fps, linkRate, disk, frameRoom, ...encoder }: Stages): ContentForecast {
  const { encoderFps, frameBytes, buffer } = encoder;
  const linkFps = (linkRate ?? Infinity) / frameBytes;
  const rates: Record<Stage, number> = {
    // It was measured through the link, so behind a link that is too slow its own speed is unknown.
    encoder: linkFps < fps ? Infinity : encoderFps,
    link: linkFps,
    disk: disk.rate / frameBytes,
  };
  const limit = (['encoder', 'link', 'disk'] as const).reduce((a, b) => (rates[b] < rates[a] ? b : a));
  const [encoded, written] = [Math.min(fps, rates.encoder), Math.min(fps, rates[limit])];
  const growth = (fps - encoded) * frameRoom + (encoded - written) * frameBytes;
  const full = { buffer: growth > 0 ? (buffer - frameRoom) / growth : Infinity, disk: disk.free / (fps * frameBytes) };
  const until = full.buffer < full.disk ? 'buffer' : 'disk';
  return { ...encoder, holds: growth === 0, limit, mostFps: rates[limit], seconds: full[until], until };
}

const formatFps = (fps: number): string => (fps >= 100 ? fps.toFixed(0) : fps.toPrecision(3));

function formatLength(seconds: number): string {
  if (seconds >= 7200) return `${(seconds / 3600).toFixed(0)} hours`;
  return seconds >= 120 ? `${(seconds / 60).toFixed(0)} minutes` : `${seconds.toFixed(1)} s`;
}

function verdict({ holds, limit, mostFps, seconds, until, frameBytes, ratio }: ContentForecast, fps: number): string {
  const needs = `${formatSize(Math.round(fps * frameBytes))} a second at ratio ${ratio.toFixed(2)}`;
  const lasts = `the ${until} is full after about ${formatLength(seconds)}`;
  return holds
    ? `holds: ${needs}, and ${lasts}`
    : `does not hold: ${needs}. The ${limit} allows ${formatFps(mostFps)} frames a second, and ${lasts}`;
}

function remedy({ limit, mostFps }: ContentForecast, device: string): string {
  const faster = {
    encoder: device === 'cpu' ? 'on a GPU or more cores' : 'on a card that is faster or less busy',
    link: 'with the card in a faster slot',
    disk: 'to a faster disk',
  };
  return `Choose a smaller size or a rate under ${formatFps(mostFps)}, or record ${faster[limit]}. A larger --buffer only lasts longer.`;
}

export function recordingFindings(recording: RecordingForecast): Finding[] {
  const { device, width, height, fps, folder, linkRate, disk, pictures, noise } = recording;
  const line = (topic: string, text: string, advice: string | null = null): Finding => {
    return { subject: 'recording', topic, text, advice };
  };
  return [
    line('take', `${width}x${height} at ${Number(fps.toFixed(3))} frames a second, on ${device}`),
    line(
      'encoder',
      `${formatFps(pictures.encoderFps)} frames a second of pictures, ${formatFps(noise.encoderFps)} of noise`,
    ),
    line('link', linkRate === null ? 'none on the CPU' : `${formatRate(linkRate)} to the host`),
    line('disk', `${formatRate(disk.rate)} in ${folder}, with ${formatSize(disk.free)} free`),
    line('pictures', verdict(pictures, fps), pictures.holds ? null : remedy(pictures, device)),
    line('noise', verdict(noise, fps)),
  ];
}
