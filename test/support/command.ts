import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { root } from './environment.js';

/** Hides any GPU from a child process. */
export const NO_GPU = { PINLANE_CUDA_LIBRARY: '/no/such/libcuda.so', PINLANE_DEVICE: '' };

export function runNode(args: string[], env = {}, cwd = root) {
  return spawnSync(process.execPath, args, {
    cwd,
    encoding: 'utf8',
    env: { ...process.env, ...env },
    timeout: 120_000,
  });
}

export function pinlane(args: string[], env = {}) {
  return runNode([join(root, 'dist/cli/main.js'), ...args], env);
}
