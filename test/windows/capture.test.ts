// `pinlane record -- program.exe`, with the test programs of Linux. They fail if recording changes their GL state.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { assertPainted, CORE, CRASH, ON_THE_SPOT, painted, range, samplesOf } from '../capture/support.js';
import { newPath, readTake } from '../record/support.js';
import { lacks, root, scratchFolder, until } from '../support/environment.js';
import { compileForWindows, linuxPath, pinlaneCommand, pinlaneOnWindows, startWindows } from '../support/wine.js';
import { windowsJava, windowsNode, windowsPath, withoutWine } from '../support/wine.js';
import { startXvfb } from '../support/xvfb.js';

const LIBRARIES = ['-static', '-lpthread', '-lopengl32', '-lgdi32'];
const source = (name) => join(root, 'test/capture/programs', name);
const build = (name, ...flags) => compileForWindows(source(`${name}.c`), ...flags, ...LIBRARIES);

describe('recording a Windows program', { skip: withoutWine || lacks('Xvfb'), concurrency: 2 }, () => {
  let screen, painter, composer;
  before(async () => {
    screen = await startXvfb();
    [painter, composer] = ['painter', 'composer'].map((name) => windowsPath(build(name)));
  });
  after(() => screen.stop());

  function start(flags, command, { env, double } = {}) {
    const path = newPath();
    const words = pinlaneCommand('record', '-o', windowsPath(path), '--json', ...flags, '--', ...command);
    const recorder = startWindows(windowsNode, words, { double, env: { DISPLAY: screen.DISPLAY, ...env } });
    const result = recorder.ended.then((ended) => ({ path, ...ended, json: JSON.parse(ended.stdout || '{}') }));
    return { ...recorder, path, result };
  }

  async function recordExactly(command, { flags = [], frames = 12, ...options } = {}) {
    const { path, status, stderr, json } = await start(['--every-frame', ...flags], command, options).result;
    assert.equal(status, 0, stderr);
    await assertPainted(path, range(frames));
    return { ...json, take: await readTake(path) };
  }

  const PAINTINGS = {
    'that imports SwapBuffers': [],
    'that looks SwapBuffers up, in a core profile that it replaces': ['gdi=1', `profile=${CORE}`, 'renew=5'],
    'that looks wglSwapBuffers up, and exits with no clean-up': ['wgl=1', `end=${ON_THE_SPOT}`],
    'that calls pinlane_frame': ['texture=1'],
  };
  for (const [name, words] of Object.entries(PAINTINGS)) {
    test(`a program ${name}: every frame, bit for bit`, () => recordExactly([painter, ...words]));
  }

  test('Java: its swaps, or its texture and sound', { skip: lacks('javac') }, async () => {
    const classes = scratchFolder();
    const sources = [source('Easel.java'), join(root, 'examples/capture/pinlane/Pinlane.java')];
    execFileSync('javac', ['--release', '17', '-d', classes, ...sources]);
    const java = [
      windowsPath(windowsJava),
      '-cp',
      windowsPath(classes),
      'Easel',
      windowsPath(build('easel', '-shared')),
    ];
    await recordExactly(java);
    const { take } = await recordExactly([...java, 'texture']);
    assert.deepEqual([...samplesOf(take)], [0.25, -0.5]);
  });

  test('a batch file that starts the program, whose window is resized', async () => {
    const batch = join(scratchFolder(), 'start it.bat');
    writeFileSync(batch, `@"${painter}" resize=5\r\n`);
    const { files } = await recordExactly([windowsPath(batch)], { frames: 5 });
    // Under Wine, Mesa resizes its buffer only at the next swap.
    const { frames } = await readTake(linuxPath(files[1].path));
    assert.deepEqual(
      frames.slice(1),
      range(6, 6).map((frame) => painted(frame, { width: 48, height: 24 })),
    );
  });

  test('framebuffers are named in the error, and recorded with no swap', async () => {
    const { json } = await start([], [composer, 'way=2']).result;
    assert.match(json.error.message, /draws offscreen, into 1 \(37x21 RGBA8\), 2 \(37x21 RGBA8\)/);
    await recordExactly([composer, 'way=1'], { flags: ['--offscreen', '37x21'] });
  });

  test('a limit ends the program, and a crash leaves a whole take', async () => {
    await recordExactly([painter, 'frames=99999'], { flags: ['--frames', '9'], frames: 9 });
    const { path, status, json } = await start(['--every-frame'], [painter, `end=${CRASH}`]).result;
    assert.ok(status === 1 && json.frames >= 11, JSON.stringify(json));
    await assertPainted(path, range(json.frames));
  });

  test('control: sound stays with its frames across a pause and a split, and the program outlives stop', async () => {
    const env = { DISPLAY: screen.DISPLAY };
    const flags = ['--every-frame', '--fps', '20', '--paused', '--leave-running'];
    const recorder = start(flags, [windowsPath(build('counter')), 'pause=30']);
    await until(() => recorder.printed().stderr.includes('Paused'));
    const [, pid] = /control (\d+) start/.exec(recorder.printed().stderr);
    const control = async (action) =>
      JSON.parse((await pinlaneOnWindows(['control', '--json', pid, action], { env })).stdout);
    for (const action of ['pause', 'split', 'stop']) {
      const { frames } = await control('start');
      await until(async () => (await control('start')).frames > frames);
      await control(action);
    }
    const { json, stderr } = await recorder.result;
    const ending = await startWindows(windowsNode, ['-e', `process.kill(${json.leftRunning})`], { env }).ended;
    assert.deepEqual([json.files.length, ending.status], [2, 0], stderr + ending.stderr);
    const steps = [];
    for (const { path } of json.files) {
      const take = await readTake(linuxPath(path));
      const shown = take.frames.map((frame) => frame[0] + 256 * frame[1]);
      const heard = samplesOf(take).filter((_, index) => index % 4800 === 0);
      assert.deepEqual([...heard.map((sample) => Math.round(sample * 8192) - 1)], shown);
      steps.push(...shown);
    }
    assert.equal(steps.filter((step, at) => at > 0 && step !== steps[at - 1] + 1).length, 1);
  });

  test('interop on stand-ins for the driver, and readback at any refusal', async () => {
    // Mesa poses as NVIDIA's driver, and the program finds its nvcuda.dll beside itself.
    const program = build('painter');
    cpSync(build('exporter', '-shared'), join(dirname(program), 'nvcuda.dll'));
    async function reasonFor(EXPORTER_FAIL, cuda = 1) {
      const options = { double: {}, env: { force_gl_vendor: 'NVIDIA', EXPORTER_FAIL } };
      const { path, reason } = await recordExactly([windowsPath(program), `cuda=${cuda}`, 'renew=5'], options);
      return reason ?? path;
    }
    assert.equal(await reasonFor('nothing'), 'interop');
    assert.match(await reasonFor('cuMemCreate 1'), /^cuMemCreate failed in the program/);
    assert.match(await reasonFor('glBufferStorageMemEXT 1'), /OpenGL cannot import/);
    assert.match(await reasonFor('glGetUnsignedBytei_vEXT 2'), /draws on another card/);
    assert.match(await reasonFor('nothing', 0), /no GL_EXT_memory_object_win32/);
  });
});
