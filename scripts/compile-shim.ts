import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PREBUILT_SHIM, SHIM_FLAGS, shimSources } from '#lib/record/capture/shim.js';

/** All that the shim may take from glibc: by library as it was before 2.34, then by symbol version. */
const GLIBC = {
  'libc.so.6': {
    'GLIBC_2.2.5': `__cxa_atexit __errno_location calloc clock_gettime close connect free getenv memcpy memset mmap munmap
      open pthread_mutex_lock pthread_mutex_unlock recv send sendmsg snprintf socket strchr strcmp strncmp strstr`,
    'GLIBC_2.3.2': '__register_atfork',
  },
  'libdl.so.2': { 'GLIBC_2.2.5': 'dlerror dlopen dlvsym' },
};

const LINK = ['--target=x86_64-linux-gnu', '-shared', '-nostdlib', '-fuse-ld=lld-16'];
const SHIPPED = ['-Wall', '-Wextra', '-Werror', '-fno-ident', '-Wl,-z,defs,--strip-all,--build-id=none'];

/** A library with the right names and versions and no code, to link against in place of this machine's glibc. */
function buildStandIn(folder: string, name: string, versions: Record<string, string>): string {
  const nodes = Object.entries(versions).map(([version, names]) => ({ version, symbols: names.split(/\s+/) }));
  const script = join(folder, `${name}.map`);
  writeFileSync(script, nodes.map(({ version, symbols }) => `${version} { ${symbols.join('; ')}; };`).join('\n'));
  const input = nodes.flatMap(({ symbols }) => symbols.map((symbol) => `void ${symbol}(void) {}`)).join('\n');
  const library = join(folder, name);
  const naming = `-Wl,-soname,${name},--version-script,${script}`;
  execFileSync('clang-16', [...LINK, naming, '-w', '-fno-builtin', '-x', 'c', '-', '-o', library], { input });
  return library;
}

/** Compiles the capture shim for x86-64, so that its bytes and its needs are the same wherever it is built. */
export function compileShim(): Map<string, Buffer> {
  const folder = mkdtempSync(join(tmpdir(), 'pinlane-shim-'));
  try {
    const libraries = Object.entries(GLIBC).map(([name, versions]) => buildStandIn(folder, name, versions));
    const output = join(folder, PREBUILT_SHIM);
    execFileSync('clang-16', [...LINK, ...SHIM_FLAGS, ...SHIPPED, ...shimSources(), ...libraries, '-o', output]);
    return new Map([[PREBUILT_SHIM, readFileSync(output)]]);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
