// Runs Windows programs from a test on Linux. scripts/wine.sh installs what that needs.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { buildWindowsDriver, compile, headers, MINGW, missingForBuild } from '../driver-double/build.js';
import { settingLines, type DoubleSettings } from './driver-double.js';
import { lacks, root, scratchFolder } from './environment.js';
import { installForWindows } from './windows-package.js';

const tools = join(root, '.toolchain/windows');
const template = join(tools, 'prefix');

export const windowsNode = join(tools, 'node/node.exe');
export const windowsPython = join(tools, 'python/python.exe');
/** It runs a source file too, and `javac.exe` is beside it. JNI's headers are in `../include` and `../include/win32`. */
export const windowsJava = join(tools, 'java/Library/lib/jvm/bin/java.exe');

/** The `skip` option of a test that uses anything here. */
export const withoutWine =
  missingForBuild() ||
  ((!existsSync(join(template, 'ready')) || lacks('wine', MINGW)) && 'needs Wine: run sudo scripts/wine.sh') ||
  lacks('npm');

/** An absolute path as a Windows program names it. */
export const windowsPath = (path: string) => `Z:${path.replaceAll('/', '\\')}`;

/** The path here of what a Windows program calls `path`. */
export const linuxPath = (path: string) => path.replace(/^Z:/i, '').replaceAll('\\', '/');

/** Compiles a C file, against CUDA's headers too, to a program, or with `-shared` to a DLL, which is named after it. */
export function compileForWindows(source: string, ...flags: string[]): string {
  const name = basename(source, '.c') + (flags.includes('-shared') ? '.dll' : '.exe');
  // The double's folder is new in each process, which would defeat the cache.
  const linked = flags.map((flag) => (flag === '-lcuda' ? buildWindowsDriver()['nvcuda.dll'] : flag));
  const path = join(scratchFolder(), name);
  cpSync(compile(name, [MINGW, '-g', '-Wall', '-Werror', '-isystem', headers, source, ...linked], [source]), path);
  return path;
}

let drivers: string | undefined;

/** The folder of the driver test double as nvcuda.dll and nvml.dll. */
export function windowsDriverFolder(): string {
  if (drivers) return drivers;
  const folder = scratchFolder();
  for (const [name, path] of Object.entries(buildWindowsDriver())) cpSync(path, join(folder, name));
  return (drivers = folder);
}

let home: { WINEPREFIX: string } | undefined;

function wineEnvironment(path: string[] = []) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(NODE_|PINLANE_|PYTHON|JAVA_|CONDA|CUDA|npm_|DISPLAY$)/.test(name),
  );
  return {
    ...Object.fromEntries(inherited),
    ...home,
    WINEDEBUG: '-all',
    // Without .NET and the browser engine, Wine has nothing that it would download. Without its debugger, a crash ends.
    WINEDLLOVERRIDES: 'mscoree,mshtml,winemenubuilder.exe,winedbg.exe=',
    WINEPATH: [...path, dirname(windowsNode)].map(windowsPath).join(';'),
    // Or Wine cannot name files outside ASCII.
    LC_ALL: 'C.UTF-8',
  };
}

/** Each test file has its own prefix, and so its own server, registry, named objects and process ids. */
function startServer() {
  const prefix = scratchFolder();
  home = { WINEPREFIX: prefix };
  const shared = join(template, 'drive_c/windows');
  cpSync(template, prefix, { recursive: true, verbatimSymlinks: true, filter: (path) => path !== shared });
  symlinkSync(shared, join(prefix, 'drive_c/windows'));
  const source = join(root, 'test/support/late-free.c');
  const LD_PRELOAD = compile('late-free.so', ['gcc', '-Wall', '-Werror', '-shared', '-fPIC', source], [source]);
  const tellServer = (flag: string) =>
    execFileSync('wineserver', [flag], { env: { ...wineEnvironment(), LD_PRELOAD }, stdio: 'ignore' });
  // A server that ends between two programs can refuse the second. The limit is for a test that is killed.
  tellServer('--persistent=600');
  process.prependListener('exit', () => tellServer('--kill'));
}

export interface WindowsOptions {
  /** Variables besides those of this process. Windows programs get a `DISPLAY` only from here; keep to one in a file. */
  env?: Record<string, string | undefined>;
  cwd?: string;
  /** The file that is its standard input. */
  stdin?: string;
  /** Folders to put on its `PATH`, which has Node's already. */
  path?: string[];
  /** Puts the driver test double on its `PATH`, under NVIDIA's names. Without it, there is no GPU. */
  double?: DoubleSettings;
}

let starter: string | undefined;

/** Starts a Windows program, named by its path here. Its standard streams are files; pipes between Windows programs work. */
export function startWindows(program: string, args: string[] = [], options: WindowsOptions = {}) {
  starter ??= compileForWindows(join(root, 'test/support/windows-starter.c'), '-municode');
  if (!home) startServer();
  const { env, cwd, stdin, path = [], double } = options;
  const logs = mkdtempSync(join(home.WINEPREFIX, 'streams-'));
  const streams = ['0', '1', '2'].map((name) => join(logs, name));
  for (const stream of streams) writeFileSync(stream, '');
  const paths = [stdin ?? streams[0], streams[1], streams[2], program].map(windowsPath);
  const child = spawn('wine', [starter, ...paths, ...args], {
    cwd: cwd ?? logs,
    stdio: 'ignore',
    detached: true,
    timeout: 300_000,
    killSignal: 'SIGKILL',
    env: {
      ...wineEnvironment(double ? [...path, windowsDriverFolder()] : path),
      ...(double && { PINLANE_DOUBLE: settingLines(double).join('\n') }),
      ...env,
    },
  });
  const read = (stream: number) => readFileSync(streams[stream], 'utf8').replaceAll('\r\n', '\n');
  const printed = () => ({ stdout: read(1), stderr: read(2) });
  return {
    /** What it has printed so far. */
    printed,
    /** Ctrl-C, which reaches the program's children too, as in a console. */
    interrupt: () => void process.kill(-child.pid, 'SIGINT'),
    /** Ends it and its children at once, as the Task Manager would. */
    kill: () => void process.kill(-child.pid, 'SIGKILL'),
    /** The status is the low byte of Windows' own. */
    ended: once(child, 'exit').then(([status]) => ({ status: status as number | null, ...printed() })),
  };
}

export const runWindows = (...call: Parameters<typeof startWindows>) => startWindows(...call).ended;

/** The arguments with which Windows' Node runs `pinlane`, installed from the packed file. */
export const pinlaneCommand = (...args: string[]) => [
  windowsPath(join(installForWindows(), 'dist/cli/main.js')),
  ...args,
];

export function pinlaneOnWindows(args: string[], options?: WindowsOptions) {
  return runWindows(windowsNode, pinlaneCommand(...args), options);
}
