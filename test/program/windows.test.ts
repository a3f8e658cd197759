// Watching Windows programs, under Wine, with the package installed as a user gets it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { headers, MINGW } from '../driver-double/build.js';
import { lacks, scratchFolder, until } from '../support/environment.js';
import {
  compileForWindows,
  pinlaneCommand,
  pinlaneOnWindows,
  runWindows,
  startWindows,
  windowsDriverFolder,
  windowsJava,
  windowsNode,
  windowsPath,
  windowsPython,
  withoutWine,
} from '../support/wine.js';
import { PACKAGES } from './frameworks.js';
import { cuptiHeaders, ledger, MiB, siteOf, sourceOf, withoutCupti } from './support.js';

const scripts = new Map();

/** By clang, whose lines are in a PDB file, as Visual Studio's and nvcc's are. */
function script(words, route = 'SECOND_LOOKUP') {
  if (!scripts.has(route)) {
    const program = join(scratchFolder(), 'script.exe');
    const runtime = dirname(execFileSync(MINGW, ['-print-libgcc-file-name'], { encoding: 'utf8' }));
    execFileSync('clang-16', [
      ...[
        '--target=x86_64-w64-mingw32',
        '-g',
        '-gcodeview',
        '-isystem',
        headers,
        `-DROUTE=${route}`,
        sourceOf('script.c'),
      ],
      ...['-fuse-ld=lld-16', '-Wl,--pdb=', '-static', '-pthread', '-L', runtime, '-o', program],
      ...(route === 'LINKED' ? [join(windowsDriverFolder(), 'nvcuda.dll')] : []),
    ]);
    scripts.set(route, windowsPath(program));
  }
  return [scripts.get(route), ...words.split(' ')];
}

const parent = () => windowsPath(compileForWindows(sourceOf('parent.c'), '-municode'));
const library = (name, ...flags) =>
  compileForWindows(sourceOf(name), '-shared', '-static', '-pthread', ...flags, '-lcuda');

/** A file in a folder whose name needs quotes and more than ASCII. */
function fileWith(name, content) {
  const folder = join(scratchFolder(), 'a 数 (b)');
  mkdirSync(folder);
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

/** The JSON of `run` or `profile`, with the first card of the first process as `card`. */
async function watch(args, command, { double = {}, status = 0, env = {}, ...options } = {}) {
  const result = await pinlaneOnWindows([...args, '--json', '--', ...command], {
    double: { lateQueries: 1, ...double },
    env: { PINLANE_COPY_THREADS: '2', ...env },
    ...options,
  });
  assert.equal(result.status, status, result.stderr);
  assert.doesNotMatch(result.stderr, /violation|wrong byte/);
  const json = JSON.parse(result.stdout);
  return { ...json, stderr: result.stderr, card: json.processes[0]?.devices[0] };
}

const lineOf = (site) => site.split(/[/\\]/).at(-1);
const holders = (list) => list.map(({ site, bytes }) => [lineOf(site), bytes / MiB]);

/** Both programs check every byte. Carrying starts once 64 MiB have been offered, so with the first download. */
const COPIES = 'start allocate:70 copy:32 stream:9';
const CARRIED = { copies: 3, bytes: 50 * MiB };
const PYTHON = `import ctypes as c, os
cuda, context, block = c.CDLL('nvcuda.dll', winmode=0), c.c_void_p(), c.c_uint64()
cuda.cuInit(0); cuda.cuDevicePrimaryCtxRetain(c.byref(context), 0); cuda.cuCtxSetCurrent(context)
cuda.cuMemAlloc_v2(c.byref(block), c.c_size_t(70 << 20))
for size in 32 << 20, 9 << 20:
    source, target = os.urandom(size), c.create_string_buffer(size)
    cuda.cuMemcpyHtoD_v2(block, source, c.c_size_t(size))
    cuda.cuMemcpyDtoH_v2(target, block, c.c_size_t(size))
    assert target.raw == source
`;

function assertWatched({ processes, card, carried: { copies, bytes } }, site) {
  assert.deepEqual(
    [processes.length, card.end, holders(card.atPeak), { copies, bytes }],
    [1, ledger({ live: 70 }), [[site, 70]], CARRIED],
  );
}

describe('a Windows program', { skip: withoutWine || lacks('clang-16', 'lld-link-16'), concurrency: 2 }, () => {
  test('in C has a ledger that adds up, with each line, and a page', async () => {
    const page = join(scratchFolder(), 'profile.html');
    const words = 'start allocate:63:2 map:40 heap:8 allocate:0.5 copy:0.5 free unmap:40 free exit:3';
    const { card, copies } = await watch(['profile', '-o', windowsPath(page)], script(words, 'LINKED'), { status: 3 });
    assert.deepEqual(
      [card.peak, card.end],
      [ledger({ live: 168.5, context: 108 }), ledger({ live: 64, context: 108 })],
    );
    assert.deepEqual(holders(card.atPeak), [
      [lineOf(siteOf('allocate')), 128.5],
      [lineOf(siteOf('create')), 40],
    ]);
    assert.deepEqual(
      copies.map(({ site }) => lineOf(site)).sort(),
      ['upload', 'download'].map((name) => lineOf(siteOf(name))).sort(),
    );
    assert.ok(readFileSync(page, 'utf8').includes(lineOf(siteOf('allocate'))));
  });

  test('in C has its copies carried', async () => {
    assertWatched(await watch(['run'], script(COPIES)), lineOf(siteOf('allocate')));
  });

  test('in C is followed through a batch file and a parent that ends before it', async () => {
    const batch = fileWith('start it.bat', `@${parent()} leave %*\r\n`);
    assertWatched(
      await watch(['run'], [windowsPath(batch), ...script(`sleep:1 ${COPIES}`, 'DLSYM')]),
      lineOf(siteOf('allocate')),
    );
  });

  test('in Python has its line, and its copies carried', async () => {
    const result = await watch(['run'], [windowsPath(windowsPython), windowsPath(fileWith('größe.py', PYTHON))]);
    assertWatched(result, 'größe.py:4');
    assert.match(result.card.atPeak[0].code, /^cuda\.cuMemAlloc_v2/);
  });

  test("in Python is followed through a virtual environment's python.exe, found on PATH", async () => {
    const folder = scratchFolder();
    const made = await runWindows(windowsPython, ['-m', 'venv', '--without-pip', windowsPath(folder)]);
    assert.equal(made.status, 0, made.stderr);
    const command = ['python', windowsPath(fileWith('job.py', PYTHON))];
    assertWatched(await watch(['run'], command, { path: [join(folder, 'Scripts')] }), 'job.py:4');
  });

  test("in Python has a framework's cache, and NVIDIA's libraries by their names here", async () => {
    const job = fileWith(
      'job.py',
      `import ctypes; ctypes.CDLL('nvcuda.dll', winmode=0); import torch
torch.keep(torch.empty(100), 30)
torch.plan(32)
torch.backward(8)`,
    );
    const torch = join(dirname(job), 'site-packages/torch');
    const names = {
      'libc10_cuda.so': 'c10_cuda.dll',
      'libcufft.so.11': 'cufft64_11.dll',
      'libcublas.so.12': 'cublas64_12.dll',
    };
    mkdirSync(torch, { recursive: true });
    writeFileSync(
      join(torch, '__init__.py'),
      PACKAGES.torch.replace(/lib\w+\.so[.\d]*/g, (name) => names[name]),
    );
    for (const name of Object.values(names)) copyFileSync(library('framework.c'), join(torch, name));
    const env = { PYTHONPATH: windowsPath(dirname(torch)) };
    const { card, caveats } = await watch(['run'], [windowsPython, job].map(windowsPath), { env });
    assert.deepEqual([card.end, caveats], [ledger({ live: 30, cached: 70, plans: 32, libraries: 8 }), []]);
    assert.deepEqual(
      card.atPeak.map(({ site, library }) => `${lineOf(site)} ${library}`),
      ['job.py:2 PyTorch', 'job.py:3 cuFFT', 'job.py:4 cuBLAS'],
    );
  });

  test('in Java has the function that allocates, and advice in its words', async () => {
    const command = [windowsJava, sourceOf('Leak.java'), library('framework.c', '-s')].map(windowsPath);
    const { card, advice } = await watch(['profile', '-o', 'profile.html'], command);
    assert.deepEqual([card.end, holders(card.atPeak)], [ledger({ live: 12 }), [['framework.dll: take', 12]]]);
    assert.match(advice[0].text, /^3 blocks made here.*garbage collector/);
  });

  test('has times on the device from CUPTI, up to its exit', { skip: withoutCupti }, async () => {
    const env = {
      PINLANE_CUPTI_LIBRARY: windowsPath(
        library('libcupti.c', '-isystem', cuptiHeaders, '-D__pragma(words)=_Pragma(#words)'),
      ),
    };
    const { calls } = await watch(['profile', '-o', 'profile.html'], script('start launch:30 wait'), { env });
    assert.deepEqual(
      calls
        .filter(({ onDevice }) => onDevice > 0)
        .map(({ site, count, stream }) => [lineOf(site), count, stream])
        .sort(),
      ['first launch', 'second launch'].map((name) => [lineOf(siteOf(name)), 30, 'stream 7']),
    );
  });

  test('under WDDM has a ledger that says what it cannot know, and a warning for an oversubscribed card', async () => {
    const double = { wddm: true, memory: 1000 * MiB, otherProcess: 300 * MiB };
    const words = `start allocate:200 configure otherProcess=${350 * MiB} allocate:100`;
    const [fits, spills] = [
      await watch(['run'], script(words), { double }),
      await watch(['run'], script(`${words} allocate:400 free`), { double }),
    ];
    assert.deepEqual([fits.card.end, fits.card.oversubscribed], [ledger({ live: 300 }), 0]);
    assert.match(fits.caveats.join('\n'), /^Windows does not say what one process holds[^\n]*$/);
    assert.deepEqual([spills.card.peak, spills.card.oversubscribed], [ledger({ live: 700 }), 150 * MiB]);
    assert.match(spills.stderr, /cuda:0 was oversubscribed by about 157 MB/);
  });

  test('is refused by a budget where WDDM would page', async () => {
    const command = script('start allocate:60:2 exit:1');
    const { card, stderr } = await watch(['run', '--budget', '100MiB'], command, { double: { wddm: true }, status: 1 });
    assert.deepEqual(card.end, ledger({ live: 60 }));
    assert.match(stderr, /cuMemAlloc 2\n[^]*the budget refused 62\.9 MB/);
  });

  test('shows in top while it runs, and has a result after Ctrl-C', async () => {
    const double = { wddm: true, memory: 1000 * MiB };
    const args = pinlaneCommand('run', '--json', '--', parent(), 'wait', ...script('start allocate:950 sleep:200'));
    const { printed, interrupt, ended } = startWindows(windowsNode, args, { double });
    await until(() => printed().stderr.includes('sleeping'));
    const top = await pinlaneOnWindows(['top', '--json'], { double }).finally(interrupt);
    const { status, stdout } = await ended;
    const { processes } = JSON.parse(stdout);
    assert.deepEqual([status, processes[0].devices[0].end], [130, ledger({ live: 950 })]);
    const [card] = JSON.parse(top.stdout).cards;
    const shown = card.processes.find(({ pid }) => pid === processes[0].pid);
    assert.deepEqual(
      [card.oversubscribed, shown.ledger, shown.command.at(-1)],
      [50 * MiB, ledger({ live: 950 }), 'sleep:200'],
    );
  });

  test('gets its arguments as given, also through a batch file', async () => {
    const all = ['a b', '', '"', 'say "hi"', 'C:\\a b\\', 'x\\\\"y', '%PATH%', 'a&b|c>d^e', '!x!', '*', '数 🙂', '\t'];
    const batch = windowsPath(fileWith('echo it.bat', `@${parent()} echo %*\r\n`));
    // Wine's cmd, unlike Windows', expands again what a variable has given.
    for (const [command, words] of [
      [[parent(), 'echo'], all],
      [[batch], all.filter((word) => word !== '%PATH%')],
    ]) {
      const { status, stdout, stderr } = await pinlaneOnWindows(['run', '--', ...command, ...words]);
      assert.equal(status, 0, stderr);
      const got = stdout.split('\n').slice(0, -1);
      assert.deepEqual(
        got.map((hex) => Buffer.from(hex, 'hex').toString('utf16le')),
        words,
      );
    }
  });

  test('of 32 bits is refused with the reason', async () => {
    const program = join(scratchFolder(), 'old.exe');
    const flags = [
      '--target=i686-pc-windows-msvc',
      '-nostdlib',
      '-fuse-ld=lld-link-16',
      '-Wl,-entry:main,-subsystem:console',
    ];
    execFileSync('clang-16', [...flags, '-x', 'c', '-', '-o', program], { input: 'int main(void) { return 0; }' });
    const { status, stderr } = await pinlaneOnWindows(['run', '--', windowsPath(program)]);
    assert.equal(status, 1);
    assert.match(stderr, /old\.exe is a 32-bit program, and pinlane enters only 64-bit ones/);
  });
});
