import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { formatSize } from '../core/size.js';
import type { Device } from '../device/device.js';
import { withIo } from '../formats/file-errors.js';
import { record } from '../record/record.js';
import { verify, type Verification } from '../record/verify.js';

const [WIDTH, HEIGHT, FPS, FRAMES] = [640, 360, 60, 30];
const RATE = 48000;

export type DemoRecording = Verification & { ratio: number };

/** Taller than a frame, so that each frame is a window that slides down it. */
function paintBackdrop(): Uint8Array {
  const pixels = new Uint8Array(4 * WIDTH * (HEIGHT + FRAMES));
  for (let at = 0; at < pixels.length; at += 4) {
    const [x, y] = [(at / 4) % WIDTH, Math.floor(at / 4 / WIDTH)];
    pixels.set([x / 3, y / 2, (x * y) / 1000, Math.max(0, 255 - Math.hypot(x - WIDTH / 2, y - HEIGHT / 2))], at);
  }
  return pixels;
}

/** Records half a second with alpha and sound into a temporary file, and checks it. */
export async function recordDemo(device: Device): Promise<DemoRecording> {
  const folder = await withIo('write', tmpdir(), () => mkdtemp(join(tmpdir(), 'pinlane-demo-')));
  try {
    const path = join(folder, 'demo.mkv');
    const backdrop = paintBackdrop();
    await using take = await record(path, {
      device,
      width: WIDTH,
      height: HEIGHT,
      fps: FPS,
      audio: { rate: RATE, channels: 1 },
    });
    await take.audio(Float32Array.from({ length: (RATE * FRAMES) / FPS }, (_, index) => 0.2 * Math.sin(index / 20)));
    for (let top = 0; top < FRAMES; top++)
      await take.frame(backdrop.subarray(4 * WIDTH * top, 4 * WIDTH * (top + HEIGHT)));
    const { ratio } = await take.close();
    return { ...(await verify(path)), ratio };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export function describeDemoRecording({ frames, width, height, bytes, ratio, ok, problems }: DemoRecording): string {
  return (
    `Recorded ${frames} frames of ${width}x${height} with alpha and sound, losslessly: ${formatSize(bytes)}, ` +
    `${ratio.toFixed(1)} times smaller than raw. ${ok ? 'Every frame decodes.' : problems.join(' ')}`
  );
}
