import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { buildDriver, compile, headers } from '../driver-double/build.js';
import { settingLines, withoutDriverDouble } from '../support/driver-double.js';
import { root, scratchFolder } from '../support/environment.js';

export const MiB = 2 ** 20;
export const CONTEXT = 100 * MiB;
export const ROUTES = ['LINKED', 'DLSYM', 'FIRST_LOOKUP', 'SECOND_LOOKUP', 'PER_THREAD'];
export const cuptiHeaders = join(root, '.toolchain/cupti/targets/x86_64-linux/include');
export const withoutCupti =
  withoutDriverDouble || (!existsSync(cuptiHeaders) && "needs CUPTI's headers: run scripts/toolchain.sh");
export const sourceOf = (name) => join(root, 'test/program/programs', name);
const main = join(root, 'dist/cli/main.js');

let folder;
/** Where programs find the double under the driver's own name. */
export function driverFolder() {
  if (!folder) symlinkSync(buildDriver(), join((folder = scratchFolder()), 'libcuda.so.1'));
  return folder;
}

/** With `-lcuda` among the flags, it is linked against the double. */
export function build(name, ...flags) {
  const source = sourceOf(name);
  const stub = () =>
    compile('libcuda.so.1', ['gcc', '-shared', '-Wl,-soname,libcuda.so.1', '-x', 'c', '-'], [], stubSource());
  const command = [
    'gcc',
    '-g',
    '-Wall',
    '-Werror',
    '-isystem',
    headers,
    source,
    ...flags.map((flag) => (flag === '-lcuda' ? stub() : flag)),
  ];
  return compile(basename(name, '.c'), [...command, '-ldl', '-pthread'], [source]);
}

/** The double's names and no code, so that a program asks for the driver by its usual name. */
function stubSource() {
  const { stdout } = spawnSync('nm', ['-D', '--defined-only', '--format=just-symbols', buildDriver()], {
    encoding: 'utf8',
  });
  return stdout.replace(/^.+$/gm, 'void $&(void) {}');
}

export const script = (words, route = 'SECOND_LOOKUP', ...flags) => [
  build('script.c', `-DROUTE=${route}`, ...(route === 'LINKED' ? ['-lcuda'] : []), ...flags),
  ...words.split(' '),
];

/** The site of the line in `name` that ends in that comment. */
export function siteOf(comment, name = 'script.c') {
  const line = readFileSync(sourceOf(name), 'utf8')
    .split('\n')
    .findIndex((text) => text.endsWith(`// ${comment}`));
  assert.ok(line >= 0, comment);
  return `test/program/programs/${name}:${line + 1}`;
}

export function onDouble(settings = {}) {
  return {
    LD_LIBRARY_PATH: driverFolder(),
    PINLANE_CUDA_LIBRARY: '',
    PINLANE_NVML_LIBRARY: buildDriver(),
    PINLANE_CUPTI_LIBRARY: '/no/such/libcupti.so',
    PINLANE_DOUBLE: settingLines({ lateQueries: 1, ...settings }).join('\n'),
  };
}

export function withCupti(settings = {}) {
  const flags = ['-shared', '-fPIC', '-isystem', cuptiHeaders, '-Wl,-Bsymbolic,-soname,libcupti.so.12', '-lcuda'];
  return { ...onDouble(settings), PINLANE_CUPTI_LIBRARY: build('libcupti.c', ...flags) };
}

/** `ended` settles once the program has closed its output too. */
export function launch(args, env = onDouble(), options = {}) {
  const child = spawn(process.execPath, [main, ...args], {
    cwd: root,
    env: { ...process.env, ...env },
    timeout: 60_000,
    ...options,
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (text) => (output[name] += text));
  const printed = async (text) => {
    while (!output.stdout.includes(text)) await once(child.stdout, 'data');
  };
  return { child, printed, ended: once(child, 'close').then(([status]) => ({ status, ...output })) };
}

/** The JSON of a command, with what the program printed as `printed`, and its first card as `card`. */
async function jsonOf(args, env, status) {
  const result = await launch(args, env).ended;
  assert.equal(result.status, status, result.stderr);
  assert.doesNotMatch(result.stderr, /violation|wrong byte/);
  const json = JSON.parse(result.stdout);
  const printed = result.stderr.split('\n').filter((line) => line && !/^(warning|pinlane): |^ /.test(line));
  return { ...json, printed, stderr: result.stderr, card: json.processes[0]?.devices[0] };
}

export function profileOf(command, { env = onDouble(), status = 0, flags = [] } = {}) {
  return jsonOf(
    ['profile', '--json', '-o', join(scratchFolder(), 'report.html'), ...flags, '--', ...command],
    env,
    status,
  );
}

export function runOf(command, { env = onDouble(), status = 0, flags = [] } = {}) {
  return jsonOf(['run', '--json', ...flags, '--', ...command], { PINLANE_COPY_THREADS: '2', ...env }, status);
}

/** A ledger with those lines, in MiB, beside the double's context. */
export function ledger(lines = {}) {
  const all = { live: 0, cached: 0, plans: 0, libraries: 0, context: 100, pinlane: 0, unexplained: 0, ...lines };
  const entries = Object.entries(all).map(([line, size]) => [line, size * MiB]);
  return { ...Object.fromEntries(entries), held: entries.reduce((sum, [, bytes]) => sum + bytes, 0) };
}

export const holders = (list) => list.map(({ site, bytes }) => [site, bytes / MiB]);
