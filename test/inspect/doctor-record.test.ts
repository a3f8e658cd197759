import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { doctor } from 'pinlane';
import { forecast, recordingFindings } from '#lib/inspect/doctor/recording-forecast.js';
import { NO_GPU, pinlane } from '../support/command.js';
import { driverDoubleEnv, withoutDriverDouble } from '../support/driver-double.js';
import { scratchFolder } from '../support/environment.js';
import { runJson } from './support.js';

describe('the forecast for 60 frames a second of 10 MB, which are 40 MB raw, with a buffer of 1040 MB', () => {
  const ample = { fps: 60, frameBytes: 1e7, frameRoom: 4e7, ratio: 4, buffer: 104e7, encoderFps: 150, linkRate: 2e9 };
  const disk = { rate: 1e9, free: 6e11 };
  const cases = {
    'all keep up': [{}, [true, 'disk', 100, 1000, 'disk']],
    'the disk keeps up exactly': [{ disk: { ...disk, rate: 6e8 } }, [true, 'disk', 60, 1000, 'disk']],
    'a slow disk': [{ disk: { ...disk, rate: 5e8 } }, [false, 'disk', 50, 10, 'buffer']],
    'a slow disk that is nearly full': [{ disk: { rate: 5e8, free: 12e8 } }, [false, 'disk', 50, 2, 'disk']],
    'a slow link, which slows the encoder too': [{ linkRate: 4e8, encoderFps: 39 }, [false, 'link', 40, 5, 'buffer']],
    'a slow encoder': [{ encoderFps: 50, linkRate: null }, [false, 'encoder', 50, 2.5, 'buffer']],
    'a slow encoder and a slower disk': [
      { encoderFps: 50, disk: { ...disk, rate: 4e8 } },
      [false, 'disk', 40, 2, 'buffer'],
    ],
  };
  for (const [name, [changes, expected]] of Object.entries(cases)) {
    test(name, () => {
      const { holds, limit, mostFps, seconds, until } = forecast({ ...ample, disk, ...changes });
      assert.deepEqual([holds, limit, mostFps, seconds, until], expected);
    });
  }

  test('has advice only where pictures do not hold', () => {
    const [good, bad] = [1e9, 5e8].map((rate) => forecast({ ...ample, disk: { ...disk, rate } }));
    const take = { ...ample, device: 'cuda:0', width: 4000, height: 2500, folder: 'takes', disk };
    const said = (pictures) => recordingFindings({ ...take, pictures, noise: bad }).slice(-2);
    const [pictures, noise] = said(good);
    assert.match(pictures.text, /^holds: 600 MB a second.*disk is full after about 17 minutes$/);
    assert.match(noise.text, /^does not hold.*disk allows 50.0 frames.*buffer is full after about 10.0 s$/);
    assert.deepEqual([pictures.advice, noise.advice], [null, null]);
    assert.match(said(bad)[0].advice, /under 50.0.*faster disk/);
  });
});

for (const device of ['cpu', 'cuda:0']) {
  test(`a take is tried on ${device}, and nothing is left`, { skip: device !== 'cpu' && withoutDriverDouble }, () => {
    const folder = scratchFolder();
    const args = ['--record', '256x64@30000/1001', '--folder', folder, '--device', device];
    const { recording, findings } = runJson('doctor', args, device === 'cpu' ? NO_GPU : driverDoubleEnv());
    const { width, height, fps, linkRate, disk, pictures, noise } = recording;
    assert.deepEqual(
      [recording.device, width, height, fps, linkRate > 0],
      [device, 256, 64, 30000 / 1001, device !== 'cpu'],
    );
    assert.ok(pictures.ratio > 2 && pictures.ratio < 3.5 && noise.frameBytes > 4 * 256 * 64);
    assert.ok([disk.rate, disk.free, pictures.encoderFps, pictures.seconds].every((figure) => figure > 0));
    assert.ok(findings.some(({ topic, text }) => topic === 'disk' && text.includes(folder)));
    assert.deepEqual(readdirSync(folder), []);
  });
}

test('a take that cannot be, and a folder that is not there, are refused', async () => {
  for (const args of [
    '--record 64x64',
    '--record 0x64@60',
    '--record 64x64@0',
    '--record 20000x20000@1',
    '--folder .',
  ]) {
    assert.equal(pinlane(['doctor', ...args.split(' ')], NO_GPU).status, 2, args);
  }
  const record = { width: 8, height: 8, fps: 1, folder: join(scratchFolder(), 'missing') };
  await assert.rejects(doctor({ device: 'cpu', record }), { code: 'IO', message: /missing: there is no such/ });
  await assert.rejects(doctor({ record: { ...record, rate: 1 } }), { code: 'INVALID_ARGUMENT' });
});
