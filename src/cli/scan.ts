// What `verify` and `repair` share.
import { PinlaneError } from '../core/errors.js';
import type { RecordingInfo } from '../record/contents.js';
import type { ScanOptions } from '../record/verify.js';
import { catchInterrupt } from './interrupt.js';
import { showStatus } from './status-line.js';

/** Runs a pass over a recording with its progress shown. Ctrl-C lets it clean up. */
export async function scanWithProgress<Result>(scan: (options: ScanOptions) => Promise<Result>): Promise<Result> {
  let progress = { frames: 0, bytes: 0, totalBytes: 1 };
  using interrupt = catchInterrupt();
  const shown = showStatus(
    () => `${progress.frames} frames  ${Math.floor((100 * progress.bytes) / progress.totalBytes)}%`,
  );
  try {
    return await scan({ signal: interrupt.signal, onProgress: (latest) => (progress = latest) });
  } catch (error) {
    throw interrupt.signal.aborted ? new PinlaneError('IO', 'Interrupted. Nothing was written.') : error;
  } finally {
    shown[Symbol.dispose]();
  }
}

export function describeRecording(info: RecordingInfo): string {
  const { frames, width, height, alpha, alphaMode, fps, seconds, audioTracks } = info;
  const pixels = alpha ? `${alphaMode ? `${alphaMode} ` : ''}RGBA` : 'RGB';
  const rate = fps === null ? '' : ` at ${fps} a second`;
  const sound =
    audioTracks.map(({ channels, rate }) => `${channels}-channel sound at ${rate} Hz`).join(' and ') || 'no sound';
  return `${frames} frames of ${width}x${height} ${pixels}${rate}, ${seconds.toFixed(3)} s, ${sound}`;
}
