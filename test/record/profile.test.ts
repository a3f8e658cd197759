import assert from 'node:assert/strict';
import { test } from 'node:test';
import { record } from 'pinlane';
import { onEveryBackend } from '../support/backends.js';
import { logOf, reportOf } from '../support/trace.js';
import { newPath, scene } from './support.js';

const { width, height, rgba } = scene(64, 40);
const settings = { width, height, fps: 30 };

onEveryBackend('the profile of a take', (backend) => {
  test("has each frame's way in, encoding and way out at the line that added it, also after a wait", async () => {
    let status;
    const log = await logOf(async () => {
      const take = await record(newPath(), { ...settings, device: await backend.open() });
      const frames = [];
      for (let frame = 0; frame < 9; frame++) frames.push(take.frame(rgba));
      await Promise.all(frames);
      status = await take.close();
    });
    const { calls } = reportOf(log);
    const ofLine = calls.filter(({ code }) => code.includes('take.frame(rgba)'));
    const found = Object.fromEntries(ofLine.map((each) => [each.call, each]));
    assert.deepEqual(Object.keys(found).sort(), ['download', 'encode', 'take.frame', 'upload']);
    const { upload, encode, download, 'take.frame': waits } = found;
    assert.deepEqual([upload.bytes, encode.bytes, encode.count], [9 * rgba.length, 9 * rgba.length, 9]);
    assert.equal(download.bytes, Math.round((9 * rgba.length) / status.ratio));
    assert.equal(encode.stream, backend.id === 'cpu' ? 'encode threads' : 'compute');
    assert.ok([upload, encode, download].every(({ onDevice }) => onDevice > 0));
    assert.deepEqual([waits.kind, waits.count], ['wait', status.waits]);
    const others = calls.filter((each) => !ofLine.includes(each));
    assert.deepEqual(others.map(({ kind, call }) => `${kind} ${call}`).sort(), ['wait record', 'wait take.close']);

    for (let id = 0; id < log.count; id++) {
      if (log.text(id, 'call') !== 'encode') continue;
      assert.ok(log.value(id, 'start') <= log.ranFrom[id] && log.ranTo[id] < performance.now());
    }
  });
});
