// The painter checks its own GL state, error flag and picture after every frame, and fails if one has changed.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { recordProgram } from 'pinlane';
import { newPath, paint } from '../record/support.js';
import { hasGpu, onEveryBackend } from '../support/backends.js';
import { root } from '../support/environment.js';
import { logOf, reportOf } from '../support/trace.js';
import {
  assertFrames,
  assertPainted,
  compile,
  CORE,
  CRASH,
  ES,
  ON_THE_SPOT,
  painted,
  painting,
  range,
} from './support.js';
import { recordPainter, withoutGl } from './support.js';

const options = { skip: withoutGl, timeout: 60_000 };
const GL_SRGB8_ALPHA8 = 0x8c43;

const PROGRAMS = {
  'a window': {},
  'a swap function from dlsym': { dlsym: 1 },
  'more frames than the ring holds, and an exit with no clean-up': { frames: 40, end: ON_THE_SPOT },
  'a multisampled window': { samples: 4 },
  'a window with no alpha': { alpha: 0 },
  'a texture, and not the swaps': { texture: 1 },
  'an sRGB texture': { texture: 1, format: GL_SRGB8_ALPHA8 },
  'a context that is replaced': { renew: 5 },
  'a fork whose child leaves at once': { fork: 8, abrupt: 1 },
  'the larger of two windows on two threads': { thread: 2, pause: 5 },
  'a core profile': { profile: CORE },
  'a core profile with no alpha and with samples': { profile: CORE, alpha: 0, samples: 4 },
  'OpenGL ES': { profile: ES },
  'OpenGL ES with samples': { profile: ES, samples: 4 },
};

const composer = withoutGl ? '' : compile('test/capture/programs/composer.c');
const [BY_READING, BY_FINISH, BY_FLUSH, BY_TEXTURE] = [1, 2, 3, 4];
/** What `offscreen` is, and the composer's arguments. */
const OFFSCREEN = {
  'by id, at a swap': [2],
  'the last drawn of a size, when it is read': ['37x21', `way=${BY_READING}`],
  'a renderbuffer, at glFinish': ['37x21', `way=${BY_FINISH}`, 'renderbuffer=1'],
  'multisampled, at glFlush': [2, `way=${BY_FLUSH}`, 'renderbuffer=1', 'samples=4'],
  'sRGB, when its texture is read': [2, `way=${BY_TEXTURE}`, `format=${GL_SRGB8_ALPHA8}`],
  'in OpenGL ES': ['37x21', `profile=${ES}`],
};

onEveryBackend('recording a program', ({ id, double, open }) => {
  let exporter;
  /** On the double, Mesa poses as NVIDIA's driver and the program gets a stand-in for CUDA. */
  function environment(more = {}) {
    if (!double) return more;
    const headers = join(root, '.toolchain/headers/targets/x86_64-linux/include');
    exporter ??= compile('test/capture/programs/exporter.c', '-shared', '-fPIC', '-isystem', headers);
    return { force_gl_vendor: 'NVIDIA', PINLANE_CUDA_LIBRARY: exporter, LD_PRELOAD: exporter, ...more };
  }
  const expected = id === 'cpu' ? ['readback', 'the recorder runs on the CPU'] : ['interop', null];

  for (const [name, settings] of Object.entries(PROGRAMS)) {
    test(`${name}: every frame, bit for bit`, options, async () => {
      const { path, reason } = await recordPainter(await open(), settings, environment());
      assert.deepEqual([path, reason], expected);
    });
  }

  for (const [name, [offscreen, ...words]] of Object.entries(OFFSCREEN)) {
    test(`offscreen, ${name}: every frame, bit for bit`, options, async () => {
      const path = newPath();
      const given = { device: await open(), everyFrame: true, offscreen, env: { ...process.env, ...environment() } };
      const recording = await recordProgram(path, [composer, ...words], given);
      assert.deepEqual([recording.exit.status, recording.path, recording.reason], [0, ...expected]);
      await assertPainted(path, range(12));
    });
  }

  test('with size, a picture that grows and shrinks is cropped and padded in one file', options, async () => {
    const [path, device] = [newPath(), await open()];
    const given = { device, everyFrame: true, size: '40x22', env: { ...process.env, ...environment() } };
    const recording = await recordProgram(path, painting({ resize: 4, shrink: 8 }), given);
    assert.deepEqual([recording.files.length, recording.path, device.whos()], [1, expected[0], []]);
    const onCanvas = (frame) => {
      const [width, height] = [
        [37, 21],
        [48, 24],
        [28, 15],
      ][Math.floor(frame / 4)];
      const picture = painted(frame, { width, height });
      const pixel = (x, y) => picture.subarray(4 * (y * width + x)).subarray(0, 4);
      return paint(40, 22, (x, y) => (x < width && y < height ? pixel(x, y) : [0, 0, 0, 0])).rgba;
    };
    await assertFrames(path, range(12).map(onCanvas));
  });

  test('a profile has the encoding of every frame, at the line that records', options, async () => {
    const log = await logOf(async () => recordPainter(await open(), { frames: 5 }, environment()));
    const encodings = reportOf(log).calls.filter(({ call, onDevice }) => call === 'encode' && onDevice > 0);
    assert.deepEqual(
      encodings.map(({ count, code }) => [count, code.includes('await recordProgram(')]),
      [[5, true]],
    );
  });

  test('a replaced context, then a fork whose child runs exit handlers: every frame', options, async (context) => {
    const settings = { renew: 5, fork: 8 };
    // The child runs the GL driver's handlers too, after which NVIDIA's aborts the parent.
    const [command, ...args] = painting(settings);
    const { status, signal } = spawnSync(command, args, { timeout: 25_000 });
    if (status !== 0) return context.skip(`the program ends with ${signal ?? status} even when it is not recorded`);
    const { path, reason } = await recordPainter(await open(), settings, environment());
    assert.deepEqual([path, reason], expected);
  });

  test('a resize starts a numbered file', options, async () => {
    const path = newPath();
    const given = { device: await open(), everyFrame: true, fps: 50, env: { ...process.env, ...environment() } };
    const recording = await recordProgram(path, painting({ resize: 5 }), given);
    assert.deepEqual([recording.path, recording.reason], expected);
    assert.deepEqual(
      recording.files.map((file) => [file.path, file.width, file.height, file.start, file.frames]),
      [
        [path, 37, 21, 0, 5],
        [path.replace('.mkv', '-2.mkv'), 48, 24, 0.1, 7],
      ],
    );
    await assertPainted(path, range(5));
    await assertPainted(recording.files[1].path, range(7, 5), { width: 48, height: 24 });
  });

  test('a limit ends the program; after a crash the take is whole, and the device still works', options, async () => {
    const device = await open();
    const given = { device, everyFrame: true, env: { ...process.env, ...environment() } };
    const [limited, crashed] = [newPath(), newPath()];
    assert.equal((await recordProgram(limited, painting({ frames: 5000 }), { ...given, frames: 9 })).ended, 'limit');
    await assertPainted(limited, range(9));
    const { exit, frames } = await recordProgram(crashed, painting({ frames: 20, end: CRASH }), given);
    assert.deepEqual(exit, { status: null, signal: 'SIGSEGV' });
    assert.ok(frames >= 20 - 6, `only ${frames} frames`);
    await assertPainted(crashed, range(frames));
    await recordPainter(device, {}, environment());
    assert.deepEqual([device.whos(), device.memory().live], [[], 0]);
  });

  if (id === 'cpu') {
    const old = { skip: withoutGl || (hasGpu && 'needs Mesa') };
    test('contexts of OpenGL ES 2.0 and OpenGL 2.1', old, async () => {
      await recordPainter(await open(), { profile: ES, old: 1 }, { MESA_GLES_VERSION_OVERRIDE: '2.0' });
      await recordPainter(await open(), { old: 1 }, { MESA_GL_VERSION_OVERRIDE: '2.1' });
    });
  } else if (!double) {
    test('3840x2160', options, async () => {
      const { path, reason } = await recordPainter(await open(), { width: 3840, height: 2160, cell: 250, frames: 8 });
      assert.deepEqual([path, reason], expected);
    });
  } else {
    test('when any step of the GPU path fails, frames are read back, and none is lost', options, async () => {
      const device = await open();
      const reasonFor = async (failing) => {
        const recording = await recordPainter(device, { renew: 5 }, environment({ EXPORTER_FAIL: failing }));
        assert.equal(recording.path, 'readback');
        return recording.reason;
      };
      const first = [
        'cuInit',
        'cuDeviceGetByPCIBusId',
        'cuDeviceGetUuid',
        'cuMemGetAllocationGranularity',
        'cuMemCreate',
      ];
      // For the first context, for the recorder, and for the second context.
      const exports = [1, 2, 3].map((count) => `cuMemExportToShareableHandle ${count}`);
      for (const failing of [...first.map((call) => `${call} 1`), ...exports]) {
        const call = failing.split(' ')[0];
        assert.equal(await reasonFor(failing), `${call} failed in the program with CUDA_ERROR_UNKNOWN (999)`);
      }
      assert.match(await reasonFor('glGetUnsignedBytei_vEXT 2'), /draws on another card/);
      assert.match(await reasonFor('glBufferStorageMemEXT 1'), /OpenGL cannot import/);
      double.failCall('cuMemImportFromShareableHandle', 0, 205);
      assert.match(await reasonFor(''), /recorder cannot import.*cuMemImportFromShareableHandle.*205/);
      assert.match((await recordPainter(device)).reason, /does not draw with NVIDIA/);
      const lacking = environment({ MESA_EXTENSION_OVERRIDE: '-GL_EXT_memory_object_fd' });
      assert.match((await recordPainter(device, {}, lacking)).reason, /no GL_EXT_memory_object_fd/);
    });
  }
});
