import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { open } from 'pinlane';
import { painting, withoutGl } from '../capture/support.js';
import { onCuda, onEveryBackend } from '../support/backends.js';
import { runNode } from '../support/command.js';
import { root, scratchFolder } from '../support/environment.js';
import * as programs from './programs.js';
import { soundFile } from './sound.js';

test('programs for the release still compile', () => {
  const { status, stdout } = runNode([join(root, 'node_modules/typescript/bin/tsc'), '-p', 'test/release']);
  assert.deepEqual([stdout, status], ['', 0]);
});

onEveryBackend('Programs for the release', (backend) => {
  test('devices', () => programs.useDevices(backend.id));
  test('arrays', async () => programs.useArrays(await backend.open()));
  test('copies', async () => programs.useCopies(await backend.open()));
  test('transforms', async () => programs.useTransforms(await backend.open()));
  test('files', async () => programs.useFiles(await backend.open(), scratchFolder()));
  test('recording', async () => programs.useRecorder(await backend.open(), scratchFolder()));
});

onCuda('Programs for the release with kernels', (backend) => {
  test('a kernel', async () => programs.useKernel(await backend.open()));
});

test('a program for the release records an OpenGL program', { skip: withoutGl }, async () => {
  await using device = await open('cpu');
  await programs.useCapture(device, scratchFolder(), painting(), soundFile());
});

test('a program for the release inspects the machine and a script', () => programs.useInspection(scratchFolder()));
