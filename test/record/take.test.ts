import assert from 'node:assert/strict';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { Writable } from 'node:stream';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { add, open, record, verify } from 'pinlane';
import { assertLedgerAddsUp, warningsOf } from '../support/arrays.js';
import { onCuda, onEveryBackend } from '../support/backends.js';
import { until, withoutFfmpeg } from '../support/environment.js';
import { corners, encodeOnCpu, ffmpegFrames, hardPictures, newPath, noise, paint, readTake } from './support.js';
import { recordFrames, scene, upsideDown } from './support.js';

/** Rows at a pitch, with junk between them and before the first. */
function padded({ width, height, rgba }, pitch, offset = 0) {
  const bytes = Buffer.alloc(offset + pitch * (height - 1) + 4 * width, 0xab).subarray(offset);
  for (let y = 0; y < height; y++) rgba.copy(bytes, y * pitch, 4 * width * y, 4 * width * (y + 1));
  return bytes;
}

function asBgra(image) {
  return { ...image, rgba: image.rgba.map((_, index, rgba) => rgba[index % 2 ? index : index ^ 2]) };
}

/** A stream that takes nothing until it is let go, like a disk that has fallen behind. */
function stalledStream() {
  const chunks = [];
  let letGo;
  const free = new Promise((resolve) => (letGo = resolve));
  const stream = new Writable({ write: (chunk, _, done) => void free.then(() => done(void chunks.push(chunk))) });
  const save = () => {
    const path = newPath();
    writeFileSync(path, Buffer.concat(chunks));
    return path;
  };
  return { stream, letGo, save };
}

onEveryBackend('a take', (backend) => {
  for (const [name, make] of Object.entries(hardPictures)) {
    test(`holds ${name} exactly, in the CPU encoder's bytes`, async () => {
      const image = make();
      const { frames, coded, path } = await recordFrames(await backend.open(), image, [image.rgba, image.rgba]);
      const [expected] = await encodeOnCpu([image]);
      assert.ok(coded.length === 2 && coded.every((frame) => frame.equals(expected)));
      assert.ok(frames[0].equals(image.rgba));
      assert.deepEqual((await verify(path)).problems, []);
      if (!withoutFfmpeg) assert.ok(ffmpegFrames(path).equals(Buffer.concat(frames)));
    });
  }

  test('puts four corners in their places, from every kind of memory and with flip', async () => {
    const device = await backend.open();
    const other = await backend.open();
    const image = corners(6, 5);
    const { rgba } = image;
    const sources = [
      ...[rgba, new Uint8ClampedArray(rgba), new Uint32Array(new Uint8Array(rgba).buffer)],
      { data: rgba, shape: [5, 6, 4], dtype: 'uint8' },
      await device.upload(rgba, { shape: [5, 6, 4] }),
      (await device.upload(Buffer.concat([Buffer.of(1), rgba]))).slice(1),
      await other.upload(rgba),
    ];
    const { frames } = await recordFrames(device, image, sources);
    assert.deepEqual(frames, Array(sources.length).fill(rgba));
    assert.deepEqual((await recordFrames(device, image, [upsideDown(image).rgba], { flip: true })).frames, [rgba]);
  });

  test('has no skew at width 1366 and pitch 5504, and red is red as RGBA and as BGRA', async () => {
    const image = paint(1366, 4, (x, y) => (x === 1365 - y ? [0, 0, 0, 9] : [255, 0, 0, 255]));
    const path = newPath();
    const take = await record(path, { device: await backend.open(), width: 1366, height: 4, fps: 60, pitch: 5504 });
    await take.frame(padded(image, 5504));
    await take.frame(Buffer.concat([padded(asBgra(image), 5504), Buffer.alloc(40)]), { pixelFormat: 'bgra' });
    await take.close();
    assert.deepEqual((await readTake(path)).frames, [image.rgba, image.rgba]);
  });

  test('gives the same bytes for any size, pitch, order and way up', async () => {
    const device = await backend.open();
    const shape = fc.record({
      width: fc.oneof(fc.integer({ min: 1, max: 70 }), fc.constantFrom(4, 132, 260)),
      height: fc.integer({ min: 1, max: 70 }),
      padding: fc.constantFrom(0, 1, 4, 16, 19),
      flip: fc.boolean(),
      pixelFormat: fc.constantFrom('rgba', 'bgra'),
    });
    const property = fc.asyncProperty(shape, async ({ width, height, padding, flip, pixelFormat }) => {
      const image = scene(width, height, padding);
      const turned = flip ? upsideDown(image) : image;
      const pitch = 4 * width + padding;
      const source = padded(pixelFormat === 'bgra' ? asBgra(turned) : turned, pitch, padding);
      const { coded, frames } = await recordFrames(device, image, [source], { pitch, flip, pixelFormat });
      assert.ok(frames[0].equals(image.rgba));
      if (backend.id === 'cuda') assert.deepEqual(coded, await encodeOnCpu([image]));
    });
    await fc.assert(property, { seed: 5, numRuns: 20 });
  });

  test('takes each frame as it is at the call, in order, awaited or not', async () => {
    const device = await backend.open();
    const path = newPath();
    const take = await record(path, { device, width: 8, height: 8, fps: 60 });
    const pixels = Buffer.alloc(256, 1);
    await take.frame(pixels);
    pixels.fill(99);
    const array = add(await device.upload(Buffer.alloc(256, 1)), 1, { consume: true });
    const calls = [take.frame(array)];
    add(array, 50, { consume: true }).dispose();
    for (let value = 3; value <= 12; value++) calls.push(take.frame(Buffer.alloc(256, value)));
    assert.equal((await take.close()).frames, 12);
    assert.ok((await Promise.all(calls)).every((kept) => kept));
    const { frames } = await readTake(path);
    assert.deepEqual(
      frames,
      Array.from({ length: 12 }, (_, index) => Buffer.alloc(256, index + 1)),
    );
  });

  test('refuses a wrong frame, keeps the earlier ones and goes on', async () => {
    const device = await backend.open();
    const { rgba } = scene(6, 5);
    const path = newPath();
    const take = await record(path, { device, width: 6, height: 5, fps: 50, buffer: '64KiB' });
    await take.frame(rgba);
    const gone = await device.upload(rgba);
    gone.dispose();
    const refusals = [
      [[scene(6, 6).rgba], /6x5, which is 120 bytes, not 144/],
      [[{ data: rgba, shape: [6, 5, 4], dtype: 'uint8' }], /its shape is 5x6x4, not 6x5x4/],
      [[new Float32Array(30)], /not float32/],
      [[[1, 2, 3]], /takes pixels in a Uint8Array/],
      [[undefined], /takes pixels in a Uint8Array/],
      [[gone], /freed by dispose/],
      [[rgba, { time: 0 }], /later than the last/],
      [[rgba, { time: Date.now() }], /seconds from the start/],
      [[rgba, { pitch: 6 }], /at least 24/],
      [[Buffer.alloc(500_000), { pitch: 100_000 }], /of the buffer/],
      [[rgba, { timestamp: 1 }], /no option 'timestamp'/],
    ];
    for (const [args, message] of refusals)
      await assert.rejects(take.frame(...args), { name: 'PinlaneError', message });
    await assert.rejects(take.audio(new Int16Array(2)), { message: /no sound/ });
    await take.frame(rgba);
    assert.deepEqual(await take.close(), await take.close());
    await assert.rejects(take.frame(rgba), { code: 'DISPOSED' });
    assert.deepEqual((await readTake(path)).times, [0, 20]);
  });

  test('has each frame in the file within a second, with nothing after it', async () => {
    const path = newPath();
    await using take = await record(path, { device: await backend.open(), width: 6, height: 5, fps: 60 });
    for (let count = 1; count <= 2; count++) {
      await take.frame(scene(6, 5, count).rgba);
      await until(() => take.status.frames === count);
      assert.equal((await readTake(path)).ends[count - 1], statSync(path).size);
    }
  });

  const images = [0, 1, 2].map((seed) => noise(96, 96, seed));
  const small = { width: 96, height: 96, fps: 100, buffer: '256KiB' };

  test('waits while the rings are full, and loses nothing', async () => {
    const { stream, letGo, save } = stalledStream();
    const take = await record(stream, { device: await backend.open(), ...small });
    let accepted = 0;
    const feeding = (async () => {
      for (; accepted < 20; accepted++) await take.frame(images[accepted % 3].rgba);
    })();
    // Frames that are encoded together leave gaps, so a full buffer may hold only three of these.
    await until(() => accepted >= 7 && take.status.buffered >= 3 * images[0].rgba.length);
    await sleep(200);
    assert.ok(accepted < 15);
    letGo();
    await feeding;
    const { frames, dropped, waits, buffered, io } = await take.close();
    assert.deepEqual(
      [frames, dropped, waits > 0, buffered, io, stream.writableFinished],
      [20, 0, true, 0, 'stream', true],
    );
    assert.ok((await readTake(save())).frames.every((frame, index) => frame.equals(images[index % 3].rgba)));
  });

  test('drops while the rings are full, and the frames after that keep their time and sound', async () => {
    const { stream, letGo, save } = stalledStream();
    const audio = { rate: 8000, channels: 1, format: 'int16' };
    const take = await record(stream, { device: await backend.open(), ...small, whenFull: 'drop', audio });
    const kept = [];
    for (let index = 0; index < 25; index++) {
      if (index === 24) {
        letGo();
        await until(() => take.status.buffered === 0);
      }
      await take.audio(new Int16Array(80).fill(index));
      if (await take.frame(images[index % 3].rgba)) kept.push(index);
    }
    const { frames, dropped, waits, seconds } = await take.close();
    assert.deepEqual([frames, dropped, waits, seconds, kept.at(-1)], [kept.length, 25 - kept.length, 0, 0.25, 24]);
    assert.ok(dropped >= 10);
    const read = await readTake(save());
    assert.deepEqual(
      read.times,
      kept.map((index) => 10 * index),
    );
    assert.ok(read.frames.every((frame, at) => frame.equals(images[kept[at] % 3].rgba)));
    assert.ok(read.sound.every(({ time, data }) => data.readInt16LE(0) === time / 10));
    assert.equal(Buffer.concat(read.sound.map(({ data }) => data)).length, 25 * 160);
  });

  test('has its rings in the ledger, within the budgets, and gives them back', async () => {
    const device = await backend.open({ budget: '6MiB', pinnedBudget: '1MiB' });
    const take = await record(newPath(), { device, width: 96, height: 96, fps: 1000 });
    await take.frame(images[0].rgba);
    const during = assertLedgerAddsUp(device);
    assert.ok(during.workspace >= take.status.buffer && during.live === 0 && during.available > 0);
    assert.ok(during.pinned > 0 && during.pinned <= 2 ** 20);
    await take.close();
    await device.trim();
    assert.deepEqual([device.memory().held, device.memory().pinned], [0, 0]);
  });

  test('that cannot start leaves no memory taken and no file changed', async () => {
    const device = await backend.open({ budget: '8MiB' });
    const path = newPath();
    writeFileSync(path, 'older');
    await assert.rejects(record(path, { device, width: 3840, height: 2160, fps: 60 }), { code: 'OUT_OF_MEMORY' });
    await assert.rejects(record(path, { device, ...small, buffer: 1000 }), { message: /One frame needs/ });
    await assert.rejects(record(`${path}.folder/take.mkv`, { device, ...small }), { code: 'IO', message: /not exist/ });
    assert.deepEqual([readFileSync(path, 'utf8'), device.memory().workspace], ['older', 0]);
  });

  test('is finished when its device closes', async () => {
    const device = await backend.open();
    const path = newPath();
    const take = await record(path, { device, ...small });
    const calls = images.map(({ rgba }) => take.frame(rgba));
    const starting = record(newPath(), { device, ...small });
    await device.close();
    await Promise.all(calls);
    const { ok, closed, frames } = await verify(path);
    assert.deepEqual([ok, closed, frames], [true, true, 3]);
    await assert.rejects((await starting).frame(images[0].rgba), { code: 'DISPOSED' });
  });

  test('ends with IO when its stream fails', async () => {
    const device = await backend.open();
    let writes = 0;
    const stream = new Writable({ write: (_, __, done) => done(++writes > 1 ? new Error('the reader left') : null) });
    const take = await record(stream, { device, ...small });
    const feed = async () => {
      for (;;) await take.frame(images[0].rgba);
    };
    await assert.rejects(feed(), { code: 'IO', message: /the reader left.*The take has ended/ });
    await assert.rejects(take.close(), { code: 'IO' });
    assert.equal(device.memory().workspace, 0);
  });
});

onCuda('a take', (backend) => {
  test('works with no pinned memory, and says so', async () => {
    const device = await backend.open({ pinnedBudget: 0 });
    const image = noise(300, 300);
    const warnings = await warningsOf(async () => {
      assert.ok((await recordFrames(device, image, [image.rgba])).frames[0].equals(image.rgba));
    });
    assert.match(warnings.join(), /ordinary memory.*pinnedBudget/);
  });

  for (const call of ['cuLaunchKernel', 'cuMemcpyDtoHAsync']) {
    test(
      `keeps its whole frames when ${call} fails`,
      { skip: !backend.double && 'needs the driver double' },
      async () => {
        const path = newPath();
        const { rgba } = scene(20, 20);
        const take = await record(path, { device: await backend.open(), width: 20, height: 20, fps: 60 });
        await take.frame(rgba);
        await until(() => take.status.frames === 1);
        backend.double.failCall(call, 0, 999);
        await take.frame(rgba).catch(() => undefined);
        await assert.rejects(take.close(), { code: 'DRIVER', message: /with 1 of its frames in/ });
        const { ok, closed, indexed, frames } = await verify(path);
        assert.deepEqual([ok, closed, indexed, frames], [true, true, true, 1]);
      },
    );
  }

  test("gives the CPU's bytes with the most slices, with slices of many tiles, and on a GPU at 4K", async () => {
    const device = await backend.open();
    const sizes = [[9, 8300], [36_000, 30], ...(backend.double ? [] : [[3840, 2160]])];
    for (const [width, height] of sizes) {
      const images = [scene(width, height), noise(width, height), paint(width, height, () => [1, 2, 3, 255])];
      const { coded } = await recordFrames(
        device,
        images[0],
        images.map(({ rgba }) => rgba),
      );
      const expected = await encodeOnCpu(images);
      assert.ok(
        expected.every((frame, index) => frame.equals(coded[index])),
        `${width}x${height}`,
      );
    }
  });
});

test('large frames pass through a smaller pinned ring and direct writes', async () => {
  await using device = await open('cpu', { pinnedBudget: '8MiB' });
  const images = [noise(1201, 1000), scene(1201, 1000)];
  const sources = [0, 1, 0, 0, 1].map((index) => images[index].rgba);
  const { frames, path, status } = await recordFrames(device, images[0], sources);
  assert.ok(frames.length === 5 && frames.every((frame, index) => frame.equals(sources[index])));
  assert.equal(status.bytes, statSync(path).size);
});

test('record checks its arguments before it touches the output', async () => {
  const path = newPath();
  const good = { width: 4, height: 4, fps: 60 };
  const wrong = [
    ...[{ width: 0 }, { height: 1.5 }, { width: 20000, height: 20000 }, { fps: 0 }, { fps: '60/0' }, { fps: 'fast' }],
    ...[{ audio: { rate: 48000 } }, { audio: true }, { pixelFormat: 'argb' }, { flip: 1 }, { whenFull: 'skip' }],
    ...[{ buffer: 'lots' }, { device: 'cpu' }, { frameRate: 60 }],
  ];
  for (const change of wrong) await assert.rejects(record(path, { ...good, ...change }), { code: 'INVALID_ARGUMENT' });
  await assert.rejects(record(7, good), { code: 'INVALID_ARGUMENT' });
  assert.ok(!existsSync(path));
});
