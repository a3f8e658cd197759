import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { profileProgram, runProgram } from 'pinlane';
import { programNamed } from '#lib/inspect/program/is-script.js';
import { NO_GPU } from '../support/command.js';
import { withoutDriverDouble } from '../support/driver-double.js';
import { lacks, root, scratchFolder } from '../support/environment.js';
import { build, launch, ledger, MiB, onDouble, profileOf, runOf, script, sourceOf } from './support.js';

describe('a watched program', { skip: withoutDriverDouble }, () => {
  test('has a log for each process that uses a card, across fork and exec', async () => {
    const words = 'fork:0:0 start allocate:2 close fork:0:2 allocate:50 exit:0 allocate:4 exec start allocate:10';
    const { processes, caveats } = await profileOf(script(words));
    assert.deepEqual(
      processes.map(({ devices }) => devices[0].end),
      [6, 10, 6, 10].map((live) => ledger({ live })),
    );
    assert.deepEqual(
      processes.map(({ pid }) => pid === processes[0].pid),
      [true, true, false, false],
    );
    assert.deepEqual(processes[1].command.slice(1), ['start', 'allocate:10']);
    assert.match(caveats.at(-1), /^process \d+, process \d+: The process did not exit in order/);
  });

  test('that is killed or crashes keeps its status, and loses no call', async () => {
    for (const [number, signal] of [
      [9, 'SIGKILL'],
      [11, 'SIGSEGV'],
    ]) {
      const command = ['sh', '-c', 'ulimit -c 0; exec "$@"', 'sh', ...script(`start allocate:2:5 kill:${number}`)];
      const report = await profileOf(command, { status: 128 + number });
      assert.deepEqual([report.signal, report.card.end, report.allocations.length], [signal, ledger({ live: 10 }), 5]);
      assert.deepEqual(report.advice, []);
    }
  });

  test('keeps its streams, its words and the descriptors that we were given', async () => {
    const body = 'cat; printf "%s|" "$@"; echo error >&2; echo more >&5; ls /proc/$$/fd | xargs >&5; exit 7';
    const words = ['sh', '-c', body, 'sh', '--json', 'a b', '$HOME', ''];
    const stdio = ['pipe', 'pipe', 'pipe', 'ignore', 'ignore', 'pipe'];
    for (const command of [['run'], ['profile', '-o', join(scratchFolder(), 'report.html')]]) {
      const { child, ended } = launch([...command, '--', ...words], {}, { stdio });
      const extra = child.stdio[5].toArray();
      child.stdin.end('input\n');
      const { status, stdout, stderr } = await ended;
      assert.deepEqual([status, stdout], [7, 'input\n--json|a b|$HOME||']);
      assert.match(stderr, /^error\n[^]*sh ran as usual, and no use of a CUDA card was seen/);
      assert.equal((await extra).join(''), String(spawnSync(words[0], words.slice(1), { stdio }).output[5]));
    }
  });

  test('gets each signal once, whether that was sent to us or to the whole group', async () => {
    const body = `let count = 0; setInterval(() => {}, 999); console.log('ready');
      for (const name of ['SIGINT', 'SIGUSR1', 'SIGHUP']) process.on(name, () => console.log(name + ++count));`;
    const { child, printed, ended } = launch(['run', '--quiet', process.execPath, '-e', body], {}, { detached: true });
    await printed('ready');
    for (const [index, [target, name]] of [
      [-1, 'SIGINT'],
      [1, 'SIGINT'],
      [1, 'SIGUSR1'],
      [-1, 'SIGHUP'],
    ].entries()) {
      await sleep(250);
      process.kill(target * child.pid, name);
      await printed(name + (index + 1));
    }
    await sleep(250);
    child.kill('SIGTERM');
    assert.deepEqual(await ended, { status: 143, stdout: 'ready\nSIGINT1\nSIGINT2\nSIGUSR13\nSIGHUP4\n', stderr: '' });
  });

  test('that cannot be entered runs as usual, and pinlane says so', async () => {
    const { status, stdout, stderr } = await launch(['run', '--quiet', '--budget', '1GB', build('static.c', '-static')])
      .ended;
    assert.deepEqual([status, stdout], [0, 'static\n']);
    assert.match(stderr, /ran as usual, and could not be watched.*linked dynamically/);
  });

  test('that probes for the driver does not take our hooks for it', async () => {
    const { stdout } = await launch(['run', build('static.c', '-DPROBE')], NO_GPU).ended;
    assert.equal(stdout, 'no driver, and an error\n');
  });

  test('shows in top with its ledger, beside other processes', async () => {
    const env = onDouble({ otherProcess: 7e8 });
    const running = launch(['run', '--budget', '1GiB', ...script('start allocate:46:2 free linger')], env);
    await running.printed('lingering');
    const { cards } = JSON.parse((await launch(['top', '--json'], env).ended).stdout);
    const { stdout } = await launch(['top', '--once'], env).ended;
    running.child.stdin.end();
    await running.ended;
    const own = cards[0].processes.find(({ command }) => command?.includes('allocate:46:2'));
    assert.deepEqual([own.ledger, own.peak, own.budget], [ledger({ live: 46 }), 192 * MiB, 2 ** 30]);
    assert.deepEqual([cards[0].free, cards[0].processes[0].bytes, cards[0].processes[0].ledger], [7.3e9, 7e8, null]);
    assert.match(stdout, new RegExp(`^${own.pid} .* 153 MB +201 MB +1.07 GB +48.2 MB .*105 MB`, 'm'));
    assert.match((await launch(['top'], NO_GPU).ended).stderr, /^error: /);
  });

  test('can be run and profiled from a Node program, and interrupted', async () => {
    const env = { ...process.env, ...onDouble() };
    const run = await runProgram(script('start allocate:4:2'), { env, budget: 5 * MiB, stdout: 'ignore' });
    assert.deepEqual([run.status, run.processes[0].devices[0].peak], [0, ledger({ live: 4 })]);
    const { status, signal } = await profileProgram(['sleep', '30'], { signal: AbortSignal.timeout(50) });
    assert.deepEqual([status, signal], [130, 'SIGINT']);
    for (const call of [
      runProgram('ls'),
      runProgram(['ls'], { budget: 0 }),
      runProgram(['ls'], { signal: 1 }),
      profileProgram(['ls'], { budget: 1 }),
      profileProgram(['ls'], { cwd: '/no/such' }),
    ]) {
      await assert.rejects(call, { code: 'INVALID_ARGUMENT' });
    }
  });

  test('leaves nothing behind, and a later run removes what a killed one left', async () => {
    const env = { ...onDouble(), TMPDIR: scratchFolder() };
    const killed = launch(['run', ...script('start linger')], env);
    await killed.printed('lingering');
    const [folder] = readdirSync(env.TMPDIR);
    assert.equal(statSync(join(env.TMPDIR, folder)).mode & 0o777, 0o700);
    await runOf(script('start'), { env });
    assert.deepEqual(readdirSync(env.TMPDIR), [folder]);
    killed.child.kill('SIGKILL');
    killed.child.stdin.end();
    await killed.ended;
    await runOf(script('start'), { env });
    assert.deepEqual(readdirSync(env.TMPDIR), []);
  });

  test('is not started when it is missing, or when the output is not free', async () => {
    const output = join(scratchFolder(), 'report.html');
    writeFileSync(output, 'kept');
    const cases = [
      [['run', 'no-such-program'], 1, /no such program/],
      [['run', '--budget', 'lots', 'echo'], 2, /a size such as/],
      [['profile', '--', 'echo'], 2, /--output/],
      [['profile', '-o', output, 'echo'], 1, /--force/],
      [['profile', '--force', '-o', output, 'cat', output], 1, /same file as the input/],
      [['profile', '--log', output, 'echo'], 1, /Cannot write/],
    ];
    for (const [args, status, message] of cases) {
      const result = await launch(args).ended;
      assert.deepEqual([result.status, result.stdout], [status, '']);
      assert.match(result.stderr, message);
    }
    assert.equal(readFileSync(output, 'utf8'), 'kept');
  });

  test("may be a program of pinlane's own", async () => {
    const body = "const gpu = await (await import('pinlane')).open('cuda'); gpu.empty(2 ** 24);";
    const { card } = await runOf([process.execPath, '--input-type=module', '-e', body], { env: onDouble() });
    assert.deepEqual(card.peak, ledger({ live: 64 }));
  });
});

test('profile takes a file as a Node script by its name, its first line or its mode', { skip: lacks('sh') }, (t) => {
  process.chdir(scratchFolder());
  t.after(() => process.chdir(root));
  const files = {
    'a.mjs': '',
    tool: '#!/usr/bin/env node\n',
    job: '#!/bin/sh\n',
    'anode.py': '#!/opt/anode/python\n',
    plain: '',
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(name, text, { mode: 0o755 });
  chmodSync('plain', 0o644);
  for (const folder of ['sh', 'package']) mkdirSync(folder);
  const words = ['a.mjs', 'tool', 'plain', 'package', 'gone.js', 'some/gone', 'job', './job', 'anode.py', 'sh', 'gone'];
  assert.deepEqual(words.map(programNamed), [...Array(6), './job', './job', './anode.py', 'sh', 'gone']);
});

test(
  'a Java program has its JNI function, and advice in its own words',
  { skip: withoutDriverDouble || lacks('java', 'javac') },
  async () => {
    const { card, advice } = await profileOf([
      'java',
      sourceOf('Leak.java'),
      build('framework.c', '-shared', '-fPIC', '-s', '-lcuda'),
    ]);
    assert.deepEqual(card.end, ledger({ live: 12 }));
    assert.match(card.atPeak[0].site, /framework: take$/);
    assert.match(advice[0].text, /^3 blocks made here.*garbage collector/);
  },
);
