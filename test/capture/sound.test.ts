// Sound and picture each tell the time, so the two can be compared at every frame.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { open, save, verify } from 'pinlane';
import { wav } from '../formats/wav-samples.js';
import { startPulseAudio, withoutPulseAudio } from '../record/sound-server.js';
import { newPath, readTake } from '../record/support.js';
import { lacks, root, scratchFolder } from '../support/environment.js';
import { startXvfb } from '../support/xvfb.js';
import { compile, direct, painter, range, recordJson, samplesOf } from './support.js';
import { startRecorder, withoutGl } from './support.js';

const [RATE, FPS] = [48_000, 20];
const countOf = (frame) => frame[0] + 256 * frame[1];
const counter = withoutGl ? '' : compile('test/capture/programs/counter.c');
/** The step that the counter's sound tells; -1 in silence. */
const stepOf = (sample) => Math.round(sample * 8192) - 1;

async function pauseAndSplit({ start, pause, split, frames }, count = 6) {
  await start();
  await frames(count);
  await pause();
  await sleep(400);
  await start();
  await frames(count);
  await split();
  await frames(count);
}

/** A mono WAV in which each step of the counter has its number. */
function stepsFile(steps) {
  const path = newPath('wav');
  const samples = Int16Array.from(range(400 * steps), (index) => Math.floor(index / 400));
  writeFileSync(path, wav(Buffer.from(samples.buffer), { channels: 1 }));
  return path;
}

describe("a program's sound", { skip: withoutGl }, () => {
  let device;
  before(async () => (device = await open('cpu')));
  after(() => device.close());

  test('with every frame, a file and pinlane_audio stay with the frames across a pause and a split', async () => {
    const options = { device, everyFrame: true, fps: FPS, audio: stepsFile(4000) };
    const { files } = await direct([counter, 'pause=10'], options, pauseAndSplit);
    const takes = await Promise.all(files.map(({ path }) => readTake(path)));
    for (const take of takes) {
      const counts = take.frames.map(countOf);
      const perFrame = (samples) => counts.flatMap((count) => Array(samples).fill(count));
      assert.deepEqual([...samplesOf(take, Int16Array, 0)], perFrame(400));
      assert.deepEqual([...samplesOf(take, Float32Array, 1)].map(stepOf), perFrame((2 * RATE) / FPS));
    }
    const counts = takes.flatMap(({ frames }) => frames.map(countOf));
    assert.deepEqual(
      [takes.length, counts.filter((count, at) => at > 0 && count !== counts[at - 1] + 1).length],
      [2, 1],
    );
  });

  test('by the clock, pinlane_audio sounds when it is called', async () => {
    const { files } = await direct([counter, 'pause=130'], { device, fps: FPS }, (take) => pauseAndSplit(take, 3));
    for (const { path } of files) {
      const take = await readTake(path);
      const steps = samplesOf(take).map(stepOf);
      const errors = [...new Set(take.frames.map(countOf))].map((count) => {
        const shownAt = take.times[take.frames.findIndex((frame) => countOf(frame) === count)];
        return Math.abs((1000 * steps.indexOf(count)) / 2 / RATE - shownAt);
      });
      assert.ok(Math.min(...errors.slice(1, 3)) < 50 && Math.min(...errors.slice(-2)) < 50, String(errors));
    }
  });

  test('sound that begins late begins a file, with a warning', async () => {
    const { json, stderr } = await recordJson(['--every-frame', '--fps', '20'], [counter, 'steps=40', 'silent=20']);
    const takes = await Promise.all(json.files.map(({ path }) => readTake(path)));
    assert.deepEqual([json.frames, takes.map(({ sound }) => sound.length > 0)], [40, [false, true]]);
    assert.match(stderr, /first called pinlane_audio after the take had begun/);
  });

  const python = `
import ctypes, os
samples = (ctypes.c_float * 4)(0.25, -0.25, 0.5, -0.5)
print(*[ctypes.CDLL(os.environ["PINLANE_CAPTURE_LIBRARY"]).pinlane_audio(samples, 2, 8000, channels) for channels in (2, 1)])`;
  function java() {
    const classes = scratchFolder();
    const sources = ['test/capture/programs/Tone.java', 'examples/capture/pinlane/Pinlane.java'];
    execFileSync('javac', ['-d', classes, ...sources.map((path) => join(root, path))]);
    return ['java', '-cp', classes, 'Tone'];
  }
  for (const [tool, command] of Object.entries({ python3: () => ['python3', '-c', python], javac: java })) {
    test(`pinlane_audio from ${tool}, in another process than the picture`, { skip: lacks(tool) }, async () => {
      const launcher = ['sh', '-c', '"$@" && "$0"', painter, ...command()];
      const { path, stderr } = await recordJson(['--every-frame'], launcher);
      assert.deepEqual([...samplesOf(await readTake(path))], [0.25, -0.25, 0.5, -0.5]);
      assert.match(stderr, /^1 -1$/m);
      assert.match(stderr, /given 1 channels at 8000 Hz, after 2 at 8000 Hz/);
    });
  }
});

describe('--audio system', { skip: withoutGl || withoutPulseAudio || lacks('Xvfb') }, () => {
  const FULL_SCALE_MS = 2 ** 16;
  let server;
  before(async () => {
    server = await startPulseAudio();
    Object.assign(process.env, server.variables);
    const ramp = newPath('wav');
    const samples = new Float32Array(60 * RATE).map((_, index) => (1000 * index) / RATE / FULL_SCALE_MS);
    await save(ramp, samples, { rate: RATE });
    server.play(ramp).catch(() => undefined);
  });
  after(() => server[Symbol.asyncDispose]());

  test('a flash and its click stay within a frame of each other across a pause and a split', async (context) => {
    const screen = await startXvfb();
    context.after(screen.stop);
    await using device = await open('cpu');
    const clapper = compile('test/capture/programs/clapper.c', '-l:libGL.so.1', '-l:libX11.so.6', '-lm');
    const listen = 'parec --device=speakers.monitor --latency-msec=10 --raw --format=float32le --rate=48000 | "$0"';
    const env = { ...process.env, DISPLAY: screen.DISPLAY };
    const options = { device, env, fps: FPS, audio: 'system', paused: true };
    const { files } = await direct(['sh', '-c', listen, clapper], options, (take) => pauseAndSplit(take, 12));
    assert.equal(files.length, 2);
    const [first, second] = await Promise.all(files.map(({ path }) => readTake(path)));
    const flashesOf = (take) => {
      const samples = samplesOf(take);
      const [soundMs, lastFrameMs] = [(1000 * samples.length) / 2 / RATE, take.times.at(-1)];
      assert.ok(soundMs >= lastFrameMs - 1, `the sound ends at ${soundMs} ms, before the frame of ${lastFrameMs}`);
      const heardAt = (time) => samples[2 * Math.round((time * RATE) / 1000)] * FULL_SCALE_MS;
      const flashes = take.frames.map((frame, at) => ({ shown: countOf(frame), heard: heardAt(take.times[at]) }));
      return flashes.filter(({ shown, heard }) => shown > 0 && heard > 0);
    };
    const [whole, afterSplit] = [flashesOf(first), flashesOf(second)];
    const parts = {
      'before the pause': whole.slice(0, 12),
      'after it': whole.slice(-8),
      'after the split': afterSplit,
    };
    for (const [name, flashes] of Object.entries(parts)) {
      // A busy machine makes some flashes late, but a fault of the recorder's would shift them all.
      const lags = flashes.map(({ shown, heard }) => heard - shown).sort((one, other) => one - other);
      const lag = lags[Math.floor(lags.length / 3)];
      context.diagnostic(`${name}: ${lag.toFixed(1)} ms`);
      assert.ok(Math.abs(lag) < 1000 / FPS, `${name}: ${lags}`);
    }
  });

  test('with --every-frame it is a warning', async () => {
    const { status, stderr } = await recordJson(['--every-frame', '--audio', 'system'], [painter]);
    assert.deepEqual([status, /sound that is played live will drift/.test(stderr)], [0, true]);
  });

  test('raw frames, with a file and two sources as three tracks, and --alpha', async () => {
    const path = newPath();
    const tracks = [stepsFile(10), 'system', 'system:other.monitor'].flatMap((name) => ['--audio', name]);
    const flags = ['--size', '1x1', '--fps', '20', '--alpha', 'premultiplied', ...tracks];
    const { child, ended } = startRecorder(['-o', path, ...flags]);
    child.stdin.end(Buffer.alloc(4 * 10));
    assert.equal((await ended).status, 0);
    const take = await readTake(path);
    const [speakers, other] = [1, 2].map((track) => samplesOf(take, Float32Array, track));
    assert.deepEqual([samplesOf(take, Int16Array).length, speakers.length, other.length], [4000, RATE, RATE]);
    assert.deepEqual([speakers.some((sample) => sample > 0), other.some((sample) => sample > 0)], [true, false]);
    assert.equal((await verify(path)).alphaMode, 'premultiplied');
  });
});
