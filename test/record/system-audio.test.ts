import assert from 'node:assert/strict';
import { once } from 'node:events';
import { after, before, describe, test } from 'node:test';
import { save } from 'pinlane';
import { isSystemAudio, openSystemAudio } from '#lib/record/system-audio.js';
import { scratchFolder, until } from '../support/environment.js';
import { soundVariables, startPipeWire, startPulseAudio, withoutPipeWire, withoutPulseAudio } from './sound-server.js';
import { newPath } from './support.js';

const notLinux = process.platform !== 'linux' && 'needs Linux';
const now = () => Number(process.hrtime.bigint()) / 1e9;
Object.assign(process.env, soundVariables());

/** Plays 0.3 s of these two levels on an output until the feed has heard them, and gives every value that it heard. */
async function hear(feed, server, output, [left, right]) {
  const wav = newPath('wav');
  const data = Float32Array.from({ length: 2 * 14_400 }, (_, index) => (index % 2 ? right : left));
  await save(wav, { data, shape: [14_400, 2], dtype: 'float32' }, { rate: 48000 });
  const heard = new Set();
  const audio = async (samples) => {
    for (let at = 0; at < samples.length; at += 2) heard.add(`${samples[at]} ${samples[at + 1]}`);
  };
  await until(async () => {
    await server.play(wav, output);
    await feed.feed({ audio }, now() - feed.startedAt);
    return heard.has(`${left} ${right}`);
  });
  return heard;
}

test('only the word system, alone or before a colon, means the system', () => {
  const names = ['system', 'system:mic', 'system.wav', './system'];
  assert.deepEqual(names.map(isSystemAudio), [true, true, false, false]);
});

test('without clients the error names their packages', { skip: notLinux }, async (t) => {
  const { PATH } = process.env;
  t.after(() => Object.assign(process.env, { PATH }));
  process.env.PATH = scratchFolder();
  await assert.rejects(openSystemAudio('system'), { code: 'IO', message: /pulseaudio-utils.*pipewire-bin.*WAV/ });
});

test('without a server the error says so of both', { skip: notLinux || withoutPulseAudio || withoutPipeWire }, () =>
  assert.rejects(openSystemAudio('system'), { message: /PulseAudio: no server answers.*PipeWire: no server answers/ }),
);

for (const [title, start, without] of [
  ['PulseAudio', startPulseAudio, withoutPulseAudio],
  ['PipeWire', startPipeWire, withoutPipeWire],
]) {
  describe(title, { skip: notLinux || without }, () => {
    let server;
    before(async () => Object.assign(process.env, (server = await start()).variables));
    after(() => server?.[Symbol.asyncDispose]());

    test('system is what the default output plays, and a named source what that one does', async () => {
      const before = now();
      using system = await openSystemAudio('system');
      using other = await openSystemAudio('system:other.monitor');
      assert.ok(system.startedAt > before - 2.5 && system.startedAt < now());
      assert.deepEqual(system.options, { rate: 48000, channels: 2, channelMask: undefined, format: 'float32' });
      await hear(other, server, 'other', [0.125, -0.75]);
      assert.ok(!(await hear(system, server, 'speakers', [0.5, -0.25])).has('0.125 -0.75'));
      assert.ok(!(await hear(other, server, 'other', [0.25, 0.25])).has('0.5 -0.25'));
    });

    test('an unknown source is refused with those that there are', () =>
      assert.rejects(openSystemAudio('system:mic'), {
        code: 'INVALID_ARGUMENT',
        message: new RegExp(`${title} has no source called "mic".*system:speakers.monitor, system:other.monitor`),
      }));

    test('a server that ends gives a warning, and does not end the take', async () => {
      using feed = await openSystemAudio('system');
      const warned = once(process, 'warning');
      await server[Symbol.asyncDispose]();
      assert.match((await warned)[0].message, new RegExp(`${title} has stopped.*goes on`, 's'));
      await feed.finish({ audio: async () => undefined }, 100);
    });
  });
}
