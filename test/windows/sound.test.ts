// `--audio system` through Wine's WASAPI, behind which is a PulseAudio server of the test's own.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { save } from 'pinlane';
import { range, samplesOf } from '../capture/support.js';
import { startPulseAudio, withoutPulseAudio } from '../record/sound-server.js';
import { newPath, readTake } from '../record/support.js';
import { root } from '../support/environment.js';
import { compileForWindows, pinlaneOnWindows, runWindows, windowsPath, withoutWine } from '../support/wine.js';

const [RATE, RAMP_SECONDS] = [48_000, 300];

describe("Windows' sound", { skip: withoutWine || withoutPulseAudio }, () => {
  let server;
  before(async () => {
    server = await startPulseAudio();
    const ramp = newPath('wav');
    const samples = new Float32Array(RAMP_SECONDS * 8000).map((_, index, { length }) => index / length);
    await save(ramp, samples, { rate: 8000 });
    server.play(ramp).catch(() => undefined);
  });
  after(() => server[Symbol.asyncDispose]());

  async function record(audio, env = {}) {
    const [path, stdin] = [newPath(), newPath('raw')];
    writeFileSync(stdin, Buffer.alloc(4 * 10));
    const words = ['record', '-o', windowsPath(path), '--size', '1x1', '--fps', '20', '--audio', audio];
    return { path, ...(await pinlaneOnWindows(words, { stdin, env: { ...server.variables, ...env } })) };
  }

  test('a wrong name lists the sources, and an input is recorded', async () => {
    assert.match((await record('system:none')).stderr, /no source called "none".*"system:Monitor of speakers"/);
    const { path, status, stderr } = await record('system:Monitor of speakers');
    assert.equal(status, 0, stderr);
    const samples = samplesOf(await readTake(path));
    // The ramp's rise in each 10 ms. A busy machine may leave gaps.
    const rises = range(49).map((at) => (samples[960 * (at + 1)] - samples[960 * at]) * RAMP_SECONDS);
    assert.ok(samples.length === RATE && rises.filter((rise) => Math.abs(rise - 0.01) < 2e-4).length > 10, `${rises}`);
  });

  test('where there is no loopback, the error names the other sources', async () => {
    const { status, stderr } = await record('system');
    assert.ok(status === 0 || /cannot be reached: .* "system:Monitor of/.test(stderr), stderr);
  });

  test('loopback on a stand-in: silence is played to keep it running, and the take outlives the device', async () => {
    const standIn = compileForWindows(join(root, 'test/windows/loopback.c'), '-shared');
    const key = 'HKCR\\CLSID\\{BCDE0395-E52F-467C-8E3D-C4579291692E}\\InprocServer32';
    const reg = join(root, '.toolchain/windows/prefix/drive_c/windows/system32/reg.exe');
    assert.equal((await runWindows(reg, ['add', key, '/ve', '/d', windowsPath(standIn), '/f'])).status, 0);
    const { path, status, stderr } = await record('system', { LOOPBACK_PACKETS: '-1' });
    assert.equal(status, 0, stderr);
    const counts = samplesOf(await readTake(path)).map((sample) => sample * 2 ** 24);
    const follows = counts.filter((count, at) => count === counts[at - 2] + 1).length;
    assert.ok(counts.length === RATE && follows > 0.5 * RATE, `${follows} of ${counts.length}`);
    assert.ok(counts.every((count) => count % 4800 < 4320));
    const unplugged = await record('system', { LOOPBACK_PACKETS: '20' });
    assert.deepEqual([unplugged.status, /has stopped: the device was unplugged/.test(unplugged.stderr)], [0, true]);
  });
});
