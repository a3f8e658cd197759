import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

/** A PNG as ffmpeg decodes it, with its checksums compared. */
export function decodePng(path: string) {
  const header = readFileSync(path);
  const [width, height] = [header.readUInt32BE(16), header.readUInt32BE(20)];
  const input = ['-v', 'error', '-err_detect', 'crccheck+explode', '-i', path];
  const rgba = execFileSync('ffmpeg', [...input, '-f', 'rawvideo', '-pix_fmt', 'rgba', '-'], { maxBuffer: 2 ** 26 });
  const pixel = (x: number, y: number) => [...rgba.subarray(4 * (y * width + x), 4 * (y * width + x + 1))];
  return { width, height, rgba, pixel };
}
