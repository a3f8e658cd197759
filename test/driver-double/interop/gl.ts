import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import koffi from 'koffi';
import { useDriverDouble } from '../../support/driver-double.js';
import { root, scratchFolder } from '../../support/environment.js';

/** Puts `gl.c` in front of the driver double, for this process. Call it before a CUDA device is opened. */
export function addGlInterop() {
  const library = join(scratchFolder(), 'interop.so');
  const headers = join(root, '.toolchain/headers/targets/x86_64-linux/include');
  const source = join(root, 'test/driver-double/interop/gl.c');
  const flags = ['-shared', '-fPIC', '-Wall', '-Wl,--no-as-needed,-z,nodelete', '-isystem', headers];
  execFileSync('gcc', [...flags, source, useDriverDouble().library, '-ldl', '-o', library]);
  process.env.PINLANE_CUDA_LIBRARY = library;
  const native = koffi.load(library);
  return {
    registrations: native.func('int interop_registrations()'),
    registered: native.func('int interop_registered()'),
    refuse: native.func('void interop_refuse(int)'),
  };
}
