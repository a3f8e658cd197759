import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { createArray, load, openArray, Output, outputOrders, save } from '#lib/formats/index.js';
import { needsUnix, root, scratchFolder } from '../support/environment.js';
import { assertRefused } from './support.js';

const EXTENSIONS = ['npy', 'npz', 'mat'];
const withoutLinks = needsUnix('symbolic links and file modes');
const values = Float32Array.of(1, 2, 3, 4);
const layout = { shape: [4], dtype: 'float32', order: 'F' };

function earlierOutput(extension = 'npy') {
  const folder = scratchFolder();
  const path = join(folder, `out.${extension}`);
  fs.writeFileSync(path, 'earlier');
  const assertUntouched = () => {
    assert.deepEqual(fs.readdirSync(folder), [`out.${extension}`]);
    assert.equal(fs.readFileSync(path, 'utf8'), 'earlier');
  };
  return { folder, path, assertUntouched };
}

test('an output is refused before any work', async () => {
  const { folder, path, assertUntouched } = earlierOutput();
  await assertRefused(Output.claim(path, { inputs: [path], force: true }), 'INVALID_ARGUMENT', /same file/);
  await assertRefused(Output.claim(path), 'INVALID_ARGUMENT', /already exists.*--force/);
  await assertRefused(Output.claim(join(folder, 'no/out.npy')), 'IO', /folder .*no does not exist/);
  await assertRefused(Output.claim(join(path, 'out.npy')), 'IO', /folder/);
  await assertRefused(Output.claim(folder, { force: true }), 'IO', /is a folder/);
  await assertRefused(save(join(folder, 'out.txt'), values), 'INVALID_ARGUMENT', /\.npy, \.npz/);
  await assertRefused(save(join(folder, 'no/out.npy'), values), 'IO', /does not exist/);
  await (await Output.claim(path, { inputs: [join(folder, 'missing.npy')], force: true }))[Symbol.asyncDispose]();
  assertUntouched();
});

test('an input is recognised through links', { skip: withoutLinks }, async () => {
  const { folder, path } = earlierOutput();
  fs.symlinkSync(path, join(folder, 'soft.npy'));
  fs.linkSync(path, join(folder, 'hard.npy'));
  fs.symlinkSync(folder, join(folder, 'again'));
  for (const name of ['soft.npy', 'hard.npy', 'again/out.npy']) {
    const check = Output.claim(join(folder, name), { inputs: [path], force: true });
    await assertRefused(check, 'INVALID_ARGUMENT', /same file/);
  }
});

test('a folder without write permission is refused', { skip: withoutLinks }, () => {
  const folder = scratchFolder();
  fs.chmodSync(folder, 0o555);
  const { stdout } = runScript(`
    if (process.getuid() === 0) process.setuid(65534);
    await formats.Output.claim(${JSON.stringify(join(folder, 'out.npy'))}).catch((error) => console.log(error.message));`);
  assert.match(stdout, /permission was denied/);
});

test('save replaces a file through its link, and keeps its mode', { skip: withoutLinks }, async () => {
  const { folder, path } = earlierOutput();
  fs.chmodSync(path, 0o600);
  for (const target of ['out.npy', 'not-yet.npy']) {
    const link = join(folder, `to-${target}`);
    fs.symlinkSync(target, link);
    await save(link, values);
    assert.ok(fs.lstatSync(link).isSymbolicLink());
    assert.deepEqual((await load(join(folder, target))).data, values);
  }
  assert.equal(fs.statSync(path).mode & 0o777, 0o600);
});

function runScript(body) {
  const script = `import * as formats from '#lib/formats/index.js'; ${body}`;
  return spawnSync(process.execPath, ['--input-type=module', '-e', script], { cwd: root, encoding: 'utf8' });
}

test('a full disk at any call leaves the earlier output and no temporary file', async (t) => {
  const handle = await open(process.execPath);
  const prototype = Object.getPrototypeOf(handle);
  await handle.close();
  let callsLeft = Infinity;
  for (const method of ['write', 'truncate', 'sync']) {
    const real = prototype[method];
    t.mock.method(prototype, method, function (...args) {
      return callsLeft-- > 0 ? real.apply(this, args) : Promise.reject(Object.assign(new Error(), { code: 'ENOSPC' }));
    });
  }
  for (const extension of EXTENSIONS) {
    const { path, assertUntouched } = earlierOutput(extension);
    let failures = 0;
    for (; ; failures++) {
      callsLeft = failures;
      const saving = save(path, values);
      if (
        await saving.then(
          () => true,
          () => false,
        )
      )
        break;
      await assertRefused(saving, 'IO', /disk is full/);
      assertUntouched();
    }
    assert.ok(failures >= 4);
    assert.deepEqual((await load(path)).data, values);
  }

  const { path, assertUntouched } = earlierOutput();
  callsLeft = Infinity;
  const writer = await createArray(path, layout);
  callsLeft = 0;
  await assertRefused(writer.write(0, new Uint8Array(4)), 'IO', /disk is full/);
  callsLeft = Infinity;
  await assertRefused(writer.commit(), 'IO', /disk is full/);
  assertUntouched();
});

test('abort, also during writes or a commit, and an exit leave the earlier output', async () => {
  for (const extension of EXTENSIONS) {
    const { path, assertUntouched } = earlierOutput(extension);
    const writer = await createArray(path, layout);
    await Promise.all([writer.write(0, new Uint8Array(16)), writer.abort(), writer.abort()]);
    await assertRefused(writer.write(0, new Uint8Array(4)), 'DISPOSED', /abort/);
    await assertRefused(writer.commit(), 'DISPOSED', /abort/);
    assertUntouched();

    const late = await createArray(path, layout);
    await Promise.all([assertRefused(late.commit(), 'DISPOSED', /abort/), late.abort()]);
    assertUntouched();

    const exit = runScript(`await formats.createArray(...${JSON.stringify([path, layout])}); process.exit(3);`);
    assert.equal(exit.status, 3);
    assertUntouched();
  }
});

test('bytes put in the plain region of a writer are the array', async () => {
  const { path } = earlierOutput();
  const writer = await createArray(path, layout);
  const file = await open(writer.plain.path, 'r+');
  await file.write(values, 0, 16, writer.plain.offset);
  await file.close();
  await writer.commit();
  await writer.abort();
  assert.deepEqual((await load(path)).data, values);
});

test('a reader describes its array, and refuses ranges outside it and use after close', async () => {
  const path = join(scratchFolder(), 'a.npz');
  await save(path, { data: values, shape: [1, 2], dtype: 'complex64' }, { key: 'x' });
  const reader = await openArray(path);
  const { shape, dtype, order, format, defaultAxis, key } = reader;
  assert.deepEqual([shape, dtype, order, format, defaultAxis, key], [[1, 2], 'complex64', 'C', 'npz', 1, 'x']);
  await assertRefused(reader.read(1, new Uint8Array(16)), 'INVALID_ARGUMENT', /whole elements/);
  await assertRefused(reader.read(0, new Uint8Array(4)), 'INVALID_ARGUMENT', /whole elements/);
  await assertRefused(reader.read(-1, new Uint8Array(8)), 'INVALID_ARGUMENT', /at least 0/);
  await reader.close();
  await assertRefused(reader.read(0, new Uint8Array(8)), 'DISPOSED', /close/);
});

test('unpacking uses the spill folder, leaves nothing in it, and stops on a signal', async () => {
  const path = join(scratchFolder(), 'a.npz');
  await save(path, new Float32Array(2 ** 20), { compress: true });
  const spillFolder = scratchFolder();
  const reader = await openArray(path, { spillFolder });
  await reader.close();
  assert.deepEqual(fs.readdirSync(spillFolder), []);
  await assertRefused(openArray(path, { spillFolder: join(spillFolder, 'no') }), 'IO', /temporary file in/);
  const controller = new AbortController();
  const opening = openArray(path, { spillFolder, signal: controller.signal });
  controller.abort(new Error('stopped'));
  await assert.rejects(opening, /^Error: stopped/);
});

test('wrong paths and options are named', async () => {
  const { folder, path, assertUntouched } = earlierOutput();
  await assertRefused(load(join(folder, 'missing.npy')), 'IO', /missing\.npy: there is no such file/);
  await assertRefused(load(folder), 'IO', /a folder/);
  await assertRefused(load(path), 'BAD_FILE', /unknown format.*\.npy, \.npz/);
  await assertRefused(load(undefined), 'INVALID_ARGUMENT', /path/);
  await assertRefused(load(path, { name: 'a' }), 'INVALID_ARGUMENT', /no option 'name'/);
  await assertRefused(save(path, [1, 2]), 'INVALID_ARGUMENT', /typed array/);
  await assertRefused(save(path, values, { compress: true }), 'INVALID_ARGUMENT', /\.npz/);
  await assertRefused(save(join(folder, 'a.npz'), values, { key: '../x' }), 'INVALID_ARGUMENT', /plain name/);
  assert.deepEqual(outputOrders(path), ['C', 'F']);
  assertUntouched();
});
