import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { record, verify } from 'pinlane';
import { GL, OpenGl } from '../../examples/record-opengl.js';
import { addGlInterop } from '../driver-double/interop/gl.js';
import { warningsOf } from '../support/arrays.js';
import { hasGpu, onCuda, onEveryBackend } from '../support/backends.js';
import { withoutDriverDouble } from '../support/driver-double.js';
import { needsPackage, root } from '../support/environment.js';
import { logOf, workIn } from '../support/trace.js';
import { corners, newPath, readTake, recordFrames, scene, upsideDown } from './support.js';

let gl;
let skip: string | false = false;
try {
  gl = new OpenGl();
  after(() => gl.close());
} catch {
  skip = needsPackage('EGL with a device');
}
const interop = skip || hasGpu || withoutDriverDouble ? undefined : addGlInterop();

const textureOf = (image, format?) => gl.createTexture(image.width, image.height, upsideDown(image).rgba, format);

function integers(names) {
  const value = new Int32Array(1);
  return names.map((name) => (gl.call('void glGetIntegerv(uint, void *)', name, value), value[0]));
}

onEveryBackend('a texture', (backend) => {
  test('is recorded the right way up, with its alpha, by the path of its device', { skip }, async () => {
    const device = await backend.open();
    for (const image of [corners(7, 5), scene(132, 70)]) {
      const sources = [{ texture: textureOf(image) }];
      const { frames, status } = await recordFrames(device, image, sources, { pixelFormat: 'bgra' });
      assert.deepEqual(frames, [image.rgba]);
      assert.equal(status.textures, backend.id === 'cpu' ? 'readback' : 'interop');
      assert.deepEqual((await recordFrames(device, image, sources, { flip: true })).frames, [upsideDown(image).rgba]);
    }
  });

  test('is in a profile, with the time of its copy', { skip }, async () => {
    const image = corners(7, 5);
    const log = await logOf(async () => recordFrames(await backend.open(), image, [{ texture: textureOf(image) }]));
    assert.ok(workIn(log).includes(`1 texture on ${backend.id === 'cpu' ? 'OpenGL' : 'compute'}`), workIn(log).join());
  });

  test('has what was drawn before its frame, and nothing drawn after', { skip }, async () => {
    const [width, height] = backend.double ? [16, 16] : [1024, 512];
    const path = newPath();
    const texture = gl.createTexture(width, height);
    gl.drawInto(texture);
    const take = await record(path, { device: await backend.open(), width, height, fps: 60 });
    for (let value = 0; value < 30; value++) {
      gl.call('void glClearColor(float, float, float, float)', ...Array(4).fill(value / 255));
      gl.call('void glClear(uint)', GL.COLOR_BUFFER_BIT);
      await take.frame({ texture });
    }
    await take.close();
    const { frames } = await readTake(path);
    assert.ok(frames.length === 30 && frames.every((frame, value) => frame.equals(Buffer.alloc(frame.length, value))));
  });

  test('leaves unusual bindings, pack settings and a raised error flag as they were', { skip }, async () => {
    const image = scene(7, 5);
    const texture = textureOf(image);
    const [ACTIVE_TEXTURE, TEXTURE0, PIXEL_PACK_BUFFER, INVALID_ENUM] = [0x84e0, 0x84c0, 0x88eb, 0x500];
    const packing = { 0xd02: 33, 0xd03: 2, 0xd04: 3, 0xd05: 8 };
    const bindings = [0x8069, 0x8caa, 0x8ca6, 0x88ed];
    const setPacking = (values) =>
      Object.entries(values).forEach(([name, value]) => gl.call('void glPixelStorei(uint, int)', +name, value));
    gl.call('void glActiveTexture(uint)', TEXTURE0 + 3);
    gl.drawInto(gl.createTexture(2, 2));
    gl.call('void glBindBuffer(uint, uint)', PIXEL_PACK_BUFFER, gl.generate('Buffers'));
    setPacking(packing);
    const watched = [ACTIVE_TEXTURE, ...bindings, ...Object.keys(packing).map(Number)];
    const before = integers(watched);
    gl.call('void glEnable(uint)', 0);

    assert.deepEqual((await recordFrames(await backend.open(), image, [{ texture }])).frames, [image.rgba]);
    assert.ok(before.every((value) => value !== 0));
    assert.deepEqual(integers(watched), before);
    assert.deepEqual([gl.call('uint glGetError()'), gl.call('uint glGetError()')], [INVALID_ENUM, 0]);
  });

  test('that does not fit is refused, and the take goes on', { skip }, async () => {
    const image = corners(7, 5);
    const [RGBA16F, RGB8, TEXTURE_3D] = [0x881a, 0x8051, 0x806f];
    const volume = gl.generate('Textures');
    gl.call('void glBindTexture(uint, uint)', TEXTURE_3D, volume);
    const refusals = [
      [textureOf(scene(5, 7)), /is 5x7, and the take is 7x5/],
      [textureOf(image, RGBA16F), /0x881a, not GL_RGBA8/],
      [textureOf(image, RGB8), /not GL_RGBA8/],
      [volume, /not a GL_TEXTURE_2D/],
      [9999, /no texture named 9999/],
      ['1', /whole number/],
    ];
    const good = { texture: textureOf(image) };
    const path = newPath();
    const take = await record(path, { device: await backend.open(), width: 7, height: 5, fps: 50 });
    await take.frame(good);
    for (const [texture, message] of refusals) {
      await assert.rejects(take.frame({ texture }), { code: 'INVALID_ARGUMENT', message });
    }
    gl.setCurrent(false);
    await assert.rejects(take.frame(good), { message: /No OpenGL context is current/ });
    gl.setCurrent(true);
    await take.frame(good);
    await take.close();
    const { frames, times } = await readTake(path);
    assert.deepEqual([frames, times, gl.call('uint glGetError()')], [[image.rgba, image.rgba], [0, 20], 0]);
  });

  test('can get new storage once it is forgotten', { skip }, async () => {
    const images = [scene(7, 5, 1), scene(7, 5, 2)];
    const texture = gl.generate('Textures');
    const path = newPath();
    const take = await record(path, { device: await backend.open(), width: 7, height: 5, fps: 60, flip: true });
    const registrations = interop?.registrations();
    for (const { rgba } of images) {
      take.forget(texture);
      gl.call('void glBindTexture(uint, uint)', GL.TEXTURE_2D, texture);
      const store = 'void glTexImage2D(uint, int, int, int, int, int, uint, uint, void *)';
      gl.call(store, GL.TEXTURE_2D, 0, GL.RGBA, 7, 5, 0, GL.RGBA, GL.UNSIGNED_BYTE, rgba);
      await take.frame({ texture });
      await take.frame({ texture });
    }
    assert.equal((await take.close()).textures, backend.id === 'cpu' ? 'readback' : 'interop');
    assert.deepEqual(
      (await readTake(path)).frames,
      images.flatMap(({ rgba }) => [rgba, rgba]),
    );
    if (backend.double) assert.deepEqual([interop.registrations() - registrations, interop.registered()], [2, 0]);
  });
});

onCuda('a texture', (backend) => {
  test(
    'that CUDA cannot share goes through the host, with a warning',
    { skip: skip || (!interop && 'needs the driver double') },
    async (t) => {
      const image = corners(7, 5);
      interop.refuse(999);
      t.after(() => interop.refuse(0));
      const warnings = await warningsOf(async () => {
        const { frames, status } = await recordFrames(await backend.open(), image, [{ texture: textureOf(image) }]);
        assert.deepEqual([frames, status.textures], [[image.rgba], 'readback']);
      });
      assert.match(warnings.join(), /through the host.*cannot share/);
    },
  );
});

test('the example records a glow that starts at the top, on a clear ground', { skip }, async () => {
  const path = newPath();
  const env = { ...process.env, PINLANE_DEVICE: hasGpu ? 'cuda' : 'cpu' };
  execFileSync(process.execPath, [join(root, 'build/examples/record-texture.js'), path, '40x40', '3'], { env });
  const alphaAt = (
    (frame) => (x, y) =>
      frame[4 * (40 * y + x) + 3]
  )((await readTake(path)).frames[0]);
  assert.deepEqual([alphaAt(20, 10), alphaAt(20, 30)], [255, 0]);
  const { ok, frames, audio } = await verify(path);
  assert.deepEqual([ok, frames, audio.samples], [true, 3, 2400]);
});
