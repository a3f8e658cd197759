// The entry behind every npm script. It is plain JavaScript because it runs before anything is installed or compiled.
import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join, normalize } from 'node:path';
import process from 'node:process';
import { fileURLToPath, URL } from 'node:url';

const [task, ...args] = process.argv.slice(2);
const root = fileURLToPath(new URL('..', import.meta.url));
const compiler = join(root, 'node_modules/typescript/bin/tsc');
const command = join(root, 'dist/cli/main.js');

/**
 * Runs a preparation step with its output on standard error, so that standard output stays the task's own.
 * @param {string[]} args
 */
function prepareWith(args) {
  const { status } = spawnSync(process.execPath, args, { cwd: root, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

/** @param {string[]} args */
function finishWith(args) {
  const cwd = process.env.INIT_CWD ?? process.cwd();
  // Ctrl-C reaches the child too, which decides how to end.
  process.on('SIGINT', () => undefined);
  process.exit(spawnSync(process.execPath, args, { cwd, stdio: 'inherit' }).status ?? 1);
}

/** @param {string} folder */
function entriesUnder(folder) {
  const path = join(root, folder);
  return [path, ...readdirSync(path, { recursive: true, encoding: 'utf8' }).map((name) => join(path, name))];
}

/**
 * Compiles `project` afresh when one of its sources changed after the last build.
 * @param {string} project
 * @param {string[]} sources
 * @param {string} output
 */
function compileIfStale(project, sources, output) {
  const stamp = join(root, output, '.built');
  const builtAt = existsSync(stamp) ? statSync(stamp).mtimeMs : 0;
  const inputs = [join(root, project), join(root, 'tsconfig.json'), ...sources.flatMap(entriesUnder)];
  if (inputs.every((path) => statSync(path).mtimeMs < builtAt)) return;
  const startedAt = new Date();
  rmSync(join(root, output), { recursive: true, force: true });
  prepareWith([compiler, '-p', project]);
  mkdirSync(join(root, output), { recursive: true });
  writeFileSync(stamp, '');
  utimesSync(stamp, startedAt, startedAt);
}

/** Also after a pull that brought new dependencies. `prepare` runs inside an install already. */
function needsInstall() {
  const installed = join(root, 'node_modules/.package-lock.json');
  if (!existsSync(compiler) || !existsSync(installed)) return !existsSync(compiler);
  return task !== 'prepare' && statSync(join(root, 'package-lock.json')).mtimeMs > statSync(installed).mtimeMs + 5000;
}

function buildLibrary() {
  const npm = process.env.npm_execpath;
  // A bare GPU host has a built tree and no npm: there is nothing to do there.
  if (!npm && !existsSync(compiler)) return;
  if (npm && needsInstall()) prepareWith([npm, 'ci', '--ignore-scripts', '--include=dev', '--no-audit']);
  compileIfStale('tsconfig.build.json', ['src'], 'dist');
  if (existsSync(command)) chmodSync(command, 0o755);
}

function buildEverything() {
  buildLibrary();
  if (existsSync(compiler)) compileIfStale('tsconfig.dev.json', ['test', 'bench', 'examples', 'scripts'], 'build');
}

/** The driver test double is built against CUDA's headers. Where they cannot be had, its tests are skipped. */
function fetchHeaders() {
  if (process.platform !== 'linux' || process.arch !== 'x64') return;
  // `timeout` ends micromamba too, which ending the script would not.
  const { status } = spawnSync('timeout', ['60', join(root, 'scripts/toolchain.sh'), 'headers'], {
    stdio: ['ignore', 2, 2],
  });
  if (status !== 0) process.stderr.write('The tests go on without the CUDA headers.\n');
}

/** @param {string[]} args Flags for Node's runner, and parts of the paths of the test files to run. */
function testArguments(args) {
  const filters = args.filter((arg) => !arg.startsWith('-'));
  const files = entriesUnder('build/test')
    .filter((path) => path.endsWith('.test.js'))
    .filter(
      (path) => filters.length === 0 || filters.some((part) => path.slice(root.length).includes(normalize(part))),
    );
  if (files.length === 0) throw new Error(`No test file matches ${filters.join(', ')}.`);
  const reporter = new URL('../build/test/support/reporter.js', import.meta.url).href;
  const flags = ['--test', `--test-reporter=${reporter}`, `--test-concurrency=${availableParallelism()}`];
  return [...flags, ...args.filter((arg) => arg.startsWith('-')), ...files.sort()];
}

if (task === 'prepare' || task === 'start') buildLibrary();
else buildEverything();

if (task === 'test') fetchHeaders();

if (task === 'start') finishWith([command, ...(args.length > 0 ? args : ['demo'])]);
if (task === 'test') finishWith(testArguments(args));
if (task === 'bench') finishWith([join(root, 'build/bench/main.js'), ...args]);
if (task === 'example') finishWith([join(root, `build/examples/${args[0] ?? 'mains-hum'}.js`), ...args.slice(1)]);
if (task === 'kernels') finishWith([join(root, 'build/scripts/build-kernels.js'), ...args]);
