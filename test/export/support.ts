import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after } from 'node:test';
import { decode } from 'fast-png';
import { open, record } from 'pinlane';
import { newPath } from '../record/support.js';
import { scratchFolder } from '../support/environment.js';

const device = await open('cpu');
after(() => device.close());

/** `fill` is given the take and its path. It is of one pixel at 10 Hz unless the options say otherwise. */
export async function takeOf(options, fill) {
  const path = newPath();
  await using take = await record(path, { device, width: 1, height: 1, fps: 10, ...options });
  await fill(take, path);
  return path;
}

export function takeOfPictures(pictures, options = {}) {
  const { width, height } = pictures[0];
  return takeOf({ width, height, ...options }, async (take) => {
    for (const { rgba } of pictures) await take.frame(rgba);
  });
}

/** A pixel that says which frame it is. */
export const numbered = (number) => Uint8Array.of(number, 0, 0, 255);

export async function addNumbered(take, count) {
  for (let number = 0; number < count; number++) await take.frame(numbered(number));
}

/** A copy, whose bytes `change` has altered or replaced. */
export function changed(path, change) {
  const [copy, bytes] = [newPath(), readFileSync(path)];
  writeFileSync(copy, change(bytes) ?? bytes);
  return copy;
}

export function newSequence() {
  const parent = scratchFolder();
  const folder = join(parent, 'frames');
  const pictures = () =>
    readdirSync(folder)
      .filter((name) => name.endsWith('.png'))
      .sort()
      .map((name) => Buffer.from(decode(readFileSync(join(folder, name)), { checkCrc: true }).data));
  const numbers = () => pictures().map(([red]) => red);
  return { parent, folder, pattern: join(folder, '%06d.png'), pictures, numbers };
}

export const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);

export function assertEmpty(folder) {
  assert.deepEqual(readdirSync(folder), []);
}
