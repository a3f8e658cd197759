import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import {
  findWindowsTool,
  inPackage,
  NATIVE_FLAGS,
  NATIVE_LIBRARIES,
  prebuiltName,
  sourcesOf,
  WINDOWS_TOOLS,
  type NativeLibrary,
} from '#lib/launch/library.js';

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
const SHIPPED = ['-Wall', '-Wextra', '-Werror', '-fno-ident', '-Wl,--strip-all,--build-id=none'];
const FOR_LINUX = [...LINK, ...NATIVE_FLAGS, '-Wl,-z,defs,--as-needed'];

const MINGW = 'x86_64-w64-mingw32-gcc-win32';
/** For Windows 10, with no DLL of mingw's own. Left to itself, the linker would put in the time and a hash of the path. */
const FOR_WINDOWS = [
  '-std=gnu17',
  '-O2',
  '-D_WIN32_WINNT=0x0A00',
  '-static',
  '-Wl,--no-insert-timestamp,--disable-auto-image-base',
];
/** Beyond those that mingw links by itself. A file imports only those that it calls. */
const WINDOWS_LIBRARIES = ['-lsynchronization', '-ldbghelp', '-lgdi32', '-lws2_32'];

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

/** Compiles all that native/ has, so that its bytes and needs are the same wherever it is built. */
export function compileNativeLibraries(): Map<string, Buffer> {
  const folder = mkdtempSync(join(tmpdir(), 'pinlane-native-'));
  const compile = (compiler: string, name: string, words: string[]): [string, Buffer] => {
    execFileSync(compiler, [...SHIPPED, ...words, '-o', join(folder, name)]);
    return [name, readFileSync(join(folder, name))];
  };
  const forWindows = (name: string, words: string[]): [string, Buffer] =>
    compile(MINGW, name, [...FOR_WINDOWS, ...words, ...WINDOWS_LIBRARIES]);
  try {
    const glibc = Object.entries(GLIBC).map(([name, versions]) => buildStandIn(folder, name, versions));
    const libraries = Object.keys(NATIVE_LIBRARIES) as NativeLibrary[];
    return new Map([
      ...libraries.map((library) =>
        compile('clang-16', prebuiltName(library, 'linux'), [...FOR_LINUX, ...sourcesOf(library), ...glibc]),
      ),
      ...libraries.map((library) =>
        forWindows(prebuiltName(library, 'windows'), ['-shared', ...sourcesOf(library, 'windows')]),
      ),
      ...WINDOWS_TOOLS.map((tool) =>
        forWindows(basename(findWindowsTool(tool)), ['-municode', inPackage(`native/${tool}/${tool}.c`)]),
      ),
    ]);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
