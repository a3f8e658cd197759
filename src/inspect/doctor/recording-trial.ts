// Measures each stage of a planned take on its own: the encoder, the link, and the disk that it would go to.
import { randomFillSync } from 'node:crypto';
import { statfs } from 'node:fs/promises';
import { devNull } from 'node:os';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FrameFormat } from '../../backend/utvideo.js';
import { checkOptions } from '../../core/arguments.js';
import { GiB, MiB } from '../../core/size.js';
import { copy } from '../../device/copy.js';
import { engineOf, open, type Device } from '../../device/device.js';
import { DirectFile } from '../../formats/direct-file.js';
import { withIo } from '../../formats/file-errors.js';
import { removeHidden } from '../../formats/leftovers.js';
import { checkPath } from '../../formats/open-file.js';
import { createTemporary } from '../../formats/temporary-file.js';
import { checkFps, checkFrameSize } from '../../record/options.js';
import { record } from '../../record/record.js';
import { extentBytes } from '../../record/rings.js';
import { forecast, type Content, type DiskFacts, type EncoderFacts } from './recording-forecast.js';
import type { RecordingForecast } from './recording-forecast.js';

export interface PlannedTake {
  width: number;
  height: number;
  /** A number, or a fraction such as `'60000/1001'`. */
  fps: number | string;
  /** Where the take would be written; the current folder by default. */
  folder?: string;
}

const [WARM_UP_MS, ENCODER_MS, LINK_MS, DISK_MS] = [200, 1000, 200, 3000];
/** As a take's frames cross the link and reach the disk. */
const PIECE_BYTES = 16 * MiB;
const MOST_DISK_BYTES = 4 * GiB;
const MOST_OF_FREE_SPACE = 0.25;

/** Pictures are opaque slopes with three bits of grain in each colour, which compress about as photos do. */
function paint(content: Content, { width, height }: FrameFormat): Uint8Array {
  const pixels = randomFillSync(new Uint32Array(width * height));
  if (content === 'pictures') {
    for (let y = 0, at = 0; y < height; y++) {
      for (let x = 0; x < width; x++, at++) {
        pixels[at] = 0xff000000 | ((y & 0xf8) << 16) | ((x & 0xf8) << 8) | (pixels[at]! & 0x070707);
      }
    }
  }
  return new Uint8Array(pixels.buffer);
}

/** Does `step` again and again, at least once, and then `settle`s. Gives the steps a second. */
async function rateOf(ms: number, step: () => Promise<unknown>, settle?: () => Promise<void>): Promise<number> {
  const startedAt = performance.now();
  let steps = 0;
  for (; steps === 0 || performance.now() - startedAt < ms; steps++) await step();
  await settle?.();
  return (1000 * steps) / (performance.now() - startedAt);
}

/** A real take that is thrown away, so all that the host does for a frame counts. */
async function tryEncoder(device: Device, format: FrameFormat, fps: number, content: Content): Promise<EncoderFacts> {
  const { width, height } = format;
  using pixels = await device.upload(paint(content, format));
  await using take = await record(devNull, { device, width, height, fps });
  let frames = 0;
  const addFrame = (): Promise<unknown> => take.frame(pixels).then(() => frames++);
  async function allWritten(): Promise<void> {
    // A hold changes nothing here, and rejects once the take has failed.
    while (take.status.frames < frames) await take.hold(0).then(() => sleep(1));
  }
  await rateOf(WARM_UP_MS, addFrame, allWritten);
  const encoderFps = await rateOf(ENCODER_MS, addFrame, allWritten);
  const { ratio, bytes, buffer } = take.status;
  return { encoderFps, ratio, frameBytes: Math.round(bytes / frames), buffer };
}

async function tryLink(device: Device, piece: Uint8Array): Promise<number> {
  using source = device.zeros(piece.length, 'uint8');
  await copy(piece, source);
  return piece.length * (await rateOf(LINK_MS, () => copy(piece, source)));
}

/** The file loses its name at once, so nothing is left however the process ends. */
async function tryDisk(folder: string, piece: Uint8Array): Promise<DiskFacts> {
  const file = await createTemporary(folder, folder, 0o600);
  const direct = await DirectFile.open(file.path, true);
  await removeHidden(file.path);
  try {
    const { bavail, bsize } = await withIo('read', folder, () => statfs(folder));
    const free = bavail * bsize;
    const most = Math.min(MOST_DISK_BYTES, MOST_OF_FREE_SPACE * free);
    // Some disks compress.
    const bytes = randomFillSync(piece.subarray(0, Math.max(1, Math.min(piece.length, most))));
    const startedAt = performance.now();
    let written = 0;
    do {
      if (!(await direct?.write(written, bytes))) {
        await file.write(written, bytes);
        await file.sync();
      }
      written += bytes.length;
    } while (written + bytes.length <= most && performance.now() - startedAt < DISK_MS);
    await file.sync();
    return { rate: (1000 * written) / (performance.now() - startedAt), free };
  } finally {
    await direct?.close();
    await file.close();
  }
}

export async function tryRecording(planned: PlannedTake, id: string | undefined): Promise<RecordingForecast> {
  checkOptions('record', planned, ['width', 'height', 'fps', 'folder']);
  const format = checkFrameSize(planned.width, planned.height);
  const { width, height } = format;
  const fps = checkFps(planned.fps);
  const folder = resolve(checkPath(planned.folder ?? '.'));

  await using device = await open(id);
  const { backend, port } = engineOf('doctor', device);
  using piece = device.allocHost(PIECE_BYTES, 'uint8');
  const disk = await tryDisk(folder, piece.data);
  const linkRate = port.gpu ? await tryLink(device, piece.data) : null;
  const shared = {
    fps,
    disk,
    linkRate,
    frameRoom: extentBytes(format, backend.planEncoder(format), 4 * width * height),
  };
  const pictures = forecast({ ...shared, ...(await tryEncoder(device, format, fps, 'pictures')) });
  const noise = forecast({ ...shared, ...(await tryEncoder(device, format, fps, 'noise')) });
  return { device: device.id, width, height, fps, folder, linkRate, disk, pictures, noise };
}
