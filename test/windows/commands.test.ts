// The installed command on Windows' Node under Wine. Linux's NumPy and ffmpeg confirm what it writes.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { open, record, verify } from 'pinlane';
import { ffmpeg, ffmpegFrames, scene } from '../record/support.js';
import { scratchFolder, until, withoutFfmpeg } from '../support/environment.js';
import { runPython, withoutPython } from '../support/python.js';
import { installForWindows } from '../support/windows-package.js';
import {
  pinlaneCommand,
  pinlaneOnWindows,
  runWindows,
  startWindows,
  windowsNode,
  withoutWine,
} from '../support/wine.js';

const MAKE_INPUTS = `
import os, sys, numpy as np, scipy.io
os.chdir(sys.argv[1]); os.mkdir('räw data')
x = np.random.default_rng(1).standard_normal((6, 1000))
np.save('räw data/a.npy', x.astype(np.float32))
np.savez_compressed('räw data/b.npz', x=x[:, :509])
scipy.io.savemat('räw data/c.mat', dict(x=x[:, :256]))`;

const WORST_ERROR = `
import os, sys, numpy as np
os.chdir(sys.argv[1])
x = np.random.default_rng(1).standard_normal((6, 1000))
pairs = [(np.load(f'out/{name}.npy'), np.fft.fft(x[:, :n])) for name, n in zip('abc', (1000, 509, 256))]
print(max(np.linalg.norm(got - right) / np.linalg.norm(right) for got, right in pairs))`;

const LONG_LINE =
  'import os, sys, numpy as np; os.chdir(sys.argv[1]); x = np.random.default_rng(1).standard_normal(480_000)';

const frames = [0, 1, 2].map((seed) => scene(66, 35, seed));
const raw = Buffer.concat(frames.map(({ rgba }) => rgba));

function folderWith(files: Record<string, string | Uint8Array>) {
  const folder = scratchFolder();
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(folder, name), bytes);
  return folder;
}

async function succeeds(run: ReturnType<typeof runWindows>) {
  const { status, stdout, stderr } = await run;
  assert.equal(status, 0, stdout + stderr);
  assert.doesNotMatch(stderr, /violation/);
  return stdout;
}

describe('under Wine', { skip: withoutWine }, () => {
  for (const [device, double] of [
    ['cpu', undefined],
    ['cuda', {}],
  ] as const) {
    test(`transforms on ${device} are NumPy's`, { skip: withoutPython }, async () => {
      const cwd = scratchFolder();
      runPython(MAKE_INPUTS, cwd);
      const args = ['fft', 'räw data\\*', '-o', 'out\\', '--axis', '1', '--device', device];
      assert.match(await succeeds(pinlaneOnWindows(args, { cwd, double })), /3 written/);
      assert.ok(Number(runPython(WORST_ERROR, cwd)) < 1e-6);
    });

    test(`ffmpeg reads the frames of a take from ${device}`, { skip: withoutFfmpeg }, async () => {
      const cwd = folderWith({ raw });
      const args = ['record', '-o', 'take.mkv', '--size', '66x35', '--fps', '60', '--device', device];
      await succeeds(pinlaneOnWindows(args, { cwd, double, stdin: join(cwd, 'raw') }));
      assert.ok(ffmpegFrames(join(cwd, 'take.mkv')).equals(raw));
    });
  }

  test('a cut take is repaired and exported, over an earlier sequence', { skip: withoutFfmpeg }, async () => {
    const cwd = scratchFolder();
    await using device = await open('cpu');
    const take = await record(join(cwd, 'take.mkv'), { device, width: 66, height: 35, fps: 60 });
    for (const { rgba } of frames) await take.frame(rgba);
    truncateSync(join(cwd, 'take.mkv'), (await take.close()).bytes - 1);
    cpSync(join(cwd, 'take.mkv'), join(cwd, 'främes/000003.png'));
    await succeeds(pinlaneOnWindows(['repair', 'take.mkv', '-o', 'whole.mkv'], { cwd }));
    await succeeds(pinlaneOnWindows(['export', 'whole.mkv', '-o', 'främes\\', '--force'], { cwd }));
    assert.ok(ffmpeg(['-i', join(cwd, 'främes/%06d.png'), '-f', 'rawvideo', '-pix_fmt', 'rgba', '-']).equals(raw));
  });

  test("a transform in several passes is NumPy's", { skip: withoutPython }, async () => {
    const cwd = scratchFolder();
    runPython(`${LONG_LINE}; np.save('in.npy', x)`, cwd);
    const args = ['fft', 'in.npy', '-o', 'out.npy', '--budget', '4MiB', '--json'];
    const { passes } = JSON.parse(await succeeds(pinlaneOnWindows(args, { cwd })));
    const error = "print(np.linalg.norm(np.load('out.npy') - np.fft.fft(x)) / np.linalg.norm(np.fft.fft(x)))";
    assert.ok(passes.length > 1 && Number(runPython(`${LONG_LINE}; ${error}`, cwd)) < 1e-12);
    assert.deepEqual(readdirSync(cwd).sort(), ['in.npy', 'out.npy']);
  });

  test("the demo's result grows in place", async () => {
    const { peak, shape, error, recording } = JSON.parse(await succeeds(pinlaneOnWindows(['demo', '--json'])));
    assert.ok(peak < 1.05 * 8 * shape[0] * shape[1] * shape[2], `${peak} bytes at the peak`);
    assert.ok(error < 1e-6 && recording.ok);
  });

  test('Ctrl-C ends a recording whose pipes are quiet, with a whole take', { skip: withoutFfmpeg }, async () => {
    const feeder = `process.on('SIGINT', () => {});
      const sound = '//./pipe/sound';
      net.createServer((pipe) => pipe.on('error', () => {}).write(fs.readFileSync('sound.wav'))).listen(sound);
      const args = [...process.argv.slice(1), '--audio', sound];
      const recorder = child_process.spawn(process.execPath, args, { stdio: ['pipe', 'inherit', 'inherit'] });
      recorder.on('exit', process.exit).stdin.write(fs.readFileSync('raw'));`;
    const cwd = folderWith({ raw });
    const samples = Buffer.from(Int16Array.from({ length: 2400 }, (_, at) => at).buffer);
    const wav = ['-v', 'error', '-f', 's16le', '-ar', '48000', '-i', '-', '-f', 'wav', '-'];
    writeFileSync(join(cwd, 'sound.wav'), execFileSync('ffmpeg', wav, { input: samples }));
    const command = pinlaneCommand('record', '-o', 'take.mkv', '--size', '66x35', '--fps', '60');
    const { printed, interrupt, ended } = startWindows(windowsNode, ['-e', feeder, ...command], { cwd });
    const take = join(cwd, 'take.mkv');
    const written = async () => (await verify(take).catch(() => undefined))?.frames;
    await until(async () => (await written()) === frames.length || /error/i.test(printed().stderr));
    interrupt();
    assert.match(await succeeds(ended), /^Interrupted/);
    assert.ok(ffmpegFrames(take).equals(raw));
    assert.deepEqual(ffmpeg(['-i', take, '-f', 's16le', '-']), samples);
  });

  test('Ctrl-C in a profile gives a report and the status 130', async () => {
    const library = pathToFileURL(join(installForWindows(), 'dist/index.js')).href.replace('///', '///Z:/');
    const script = `const gpu = await (await import('${library}')).open('cpu');
      export const kept = gpu.zeros(4);
      setInterval(() => console.log('waiting'), 50);`;
    const cwd = folderWith({ 'script.mjs': script });
    const command = pinlaneCommand('profile', '-o', 'report.html', 'script.mjs');
    const { printed, interrupt, ended } = startWindows(windowsNode, command, { cwd });
    await until(() => printed().stdout || printed().stderr);
    interrupt();
    const { status, stderr } = await ended;
    assert.equal(status, 130, stderr);
    assert.match(readFileSync(join(cwd, 'report.html'), 'utf8'), /allocate \(zeros\)/);
  });
});
