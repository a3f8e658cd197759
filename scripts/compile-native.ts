import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { NATIVE_FLAGS, NATIVE_LIBRARIES, prebuiltName, sourcesOf, type NativeLibrary } from '#lib/launch/library.js';

/** All that our libraries may take from glibc: by library as it was before 2.34, then by symbol version. */
const GLIBC = {
  'libc.so.6': {
    'GLIBC_2.2.5': `__cxa_atexit __errno_location bcmp calloc clock_gettime close connect dl_iterate_phdr free getenv gethostname
      getpagesize getpid getrlimit madvise malloc memcpy memmove memset mincore mmap munmap open posix_fallocate
      pthread_mutex_lock pthread_mutex_unlock read realloc recv send sendmsg sigdelset sigfillset snprintf socket strchr
      strcmp strcspn strdup strlen strncmp strrchr strstr strtol strtoll syscall vsnprintf`,
    'GLIBC_2.3': 'realpath',
    'GLIBC_2.3.2': '__register_atfork',
  },
  'libdl.so.2': { 'GLIBC_2.2.5': 'dladdr dlerror dlopen dlvsym', 'GLIBC_2.3.3': 'dladdr1' },
  'libpthread.so.0': { 'GLIBC_2.2.5': 'pthread_create pthread_detach pthread_mutex_trylock pthread_sigmask' },
};

const LINK = ['--target=x86_64-linux-gnu', '-shared', '-nostdlib', '-fuse-ld=lld-16'];
const SHIPPED = ['-Wall', '-Wextra', '-Werror', '-fno-ident', '-Wl,-z,defs,--as-needed,--strip-all,--build-id=none'];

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

/** Compiles the libraries that go inside programs, so that their bytes and needs are the same wherever they are built. */
export function compileNativeLibraries(): Map<string, Buffer> {
  const folder = mkdtempSync(join(tmpdir(), 'pinlane-native-'));
  try {
    const glibc = Object.entries(GLIBC).map(([name, versions]) => buildStandIn(folder, name, versions));
    const compile = (library: NativeLibrary): [string, Buffer] => {
      const output = join(folder, prebuiltName(library));
      execFileSync('clang-16', [...LINK, ...NATIVE_FLAGS, ...SHIPPED, ...sourcesOf(library), ...glibc, '-o', output]);
      return [prebuiltName(library), readFileSync(output)];
    };
    return new Map((Object.keys(NATIVE_LIBRARIES) as NativeLibrary[]).map(compile));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
