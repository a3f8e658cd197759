import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { basename, join } from 'node:path';
import { recordProgram } from 'pinlane';
import { ffmpegFrames, newPath, paint, readTake } from '../record/support.js';
import { lacks, needsPackage, root, scratchFolder, until, withoutFfmpeg } from '../support/environment.js';

export function compile(source, ...flags) {
  const output = join(scratchFolder(), basename(source, '.c'));
  execFileSync('gcc', ['-Wall', '-Werror', join(root, source), ...flags, '-ldl', '-pthread', '-o', output]);
  return output;
}

export const painter = lacks('gcc') ? '' : compile('test/capture/programs/painter.c');
/** The `skip` option of a test that runs the painter. */
export const withoutGl =
  lacks('gcc') || (spawnSync(painter, ['frames=0']).status !== 0 && needsPackage('EGL with a device'));

export const [CORE, ES] = [1, 2];
export const [ON_THE_SPOT, CRASH, REST] = [1, 2, 3];

export function painting(settings = {}) {
  return [painter, ...Object.entries(settings).map(([name, value]) => `${name}=${value}`)];
}

/** What the painter draws, top row first. */
export function painted(frame, { width = 37, height = 21, alpha = 8, cell = 8 } = {}) {
  return paint(width, height, (x, y) => {
    const [column, row] = [Math.floor(x / cell), Math.floor((height - 1 - y) / cell)];
    return [frame, column * 17, row * 31, alpha ? column * 51 + row * 13 + frame : 255];
  }).rgba;
}

export const range = (count, first = 0) => Array.from({ length: count }, (_, index) => first + index);

/** Decodes with ffmpeg, or where there is none with our own decoder. */
export async function assertFrames(path, frames) {
  const decoded = withoutFfmpeg ? Buffer.concat((await readTake(path)).frames) : ffmpegFrames(path);
  const bytes = frames[0].length;
  assert.equal(decoded.length / bytes, frames.length);
  const wrong = frames.findIndex((frame, index) => !frame.equals(decoded.subarray(index * bytes, (index + 1) * bytes)));
  assert.equal(wrong, -1, `frame ${wrong} differs`);
}

export function assertPainted(path, numbers, settings = {}) {
  return assertFrames(
    path,
    numbers.map((frame) => painted(frame, settings)),
  );
}

/** Records every frame of the painter, which must end well, and compares them all. */
export async function recordPainter(device, settings = {}, env = {}) {
  const path = newPath();
  const options = { device, everyFrame: true, env: { ...process.env, ...env } };
  const recording = await recordProgram(path, painting(settings), options);
  assert.deepEqual([recording.exit, recording.dropped], [{ status: 0, signal: null }, 0]);
  await assertPainted(path, range(settings.frames ?? 12), settings);
  return recording;
}

/** `ended` settles once the program has closed its output too. */
export function startRecorder(args, env = {}, main = join(root, 'dist/cli/main.js')) {
  const options = { env: { ...process.env, PINLANE_DEVICE: 'cpu', ...env }, timeout: 240_000 };
  const child = spawn(process.execPath, [main, 'record', ...args], options);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (text) => (output[name] += text));
  return { child, output, ended: once(child, 'close').then(([status]) => ({ status, ...output })) };
}

export const runRecorder = (...args) => startRecorder(...args).ended;

export async function recordJson(flags, command, env = {}) {
  const path = newPath();
  const { stdout, ...result } = await runRecorder(['-o', path, '--json', ...flags, '--', ...command], env);
  return { path, json: JSON.parse(stdout), ...result };
}

/** Records with `script` at the controls. It also gets `frames`, which waits for that many more of them in the file. */
export async function direct(command, options, script) {
  const path = newPath();
  let [status, scripted] = [];
  async function frames(count) {
    status = undefined;
    await until(() => status);
    const wanted = status.frames + count;
    await until(() => status.frames >= wanted);
  }
  const recording = await recordProgram(path, command, {
    ...options,
    onStatus: (latest) => (status = latest),
    onControl: (controls) => (scripted = script({ ...controls, frames }).finally(controls.stop)).catch(() => undefined),
  });
  await scripted;
  return recording;
}

const FIRST_SOUND_TRACK = 2;

/** One track of a take's sound. */
export function samplesOf({ sound }, Type = Float32Array, track = 0) {
  const blocks = sound.filter((block) => block.track === FIRST_SOUND_TRACK + track).map(({ data }) => data);
  return new Type(Uint8Array.from(Buffer.concat(blocks)).buffer);
}
