import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { libraryCandidates } from '#lib/backend/cuda/libraries.js';
import { libraryFolders, libraryNames } from '#lib/backend/cuda/library-places.js';
import { NO_GPU, runNode } from './support/command.js';
import { needsUnix, root, scratchFolder } from './support/environment.js';

const npm = process.env.npm_execpath;
const withoutNpm = !(npm && existsSync(join(root, '.git'))) && 'needs npm and a git checkout';

const TRANSFORM = `
import { fft, open } from 'pinlane';
const device = await open('cpu');
const signal = await device.upload(new Float32Array(2 ** 21).fill(1), { shape: [2 ** 11, 2 ** 10] });
console.log((await fft(signal, { consume: true }).download()).data.at(-2048));
`;

/** As variables, they reach the installs that npm and `npm start` make in turn. */
const NPM_SETTINGS = {
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_update_notifier: 'false',
};

function run(cwd: string, command: string, ...args: string[]) {
  // npm's own variables would point a nested npm back at this project.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(npm_|INIT_CWD|NODE_TEST)/.test(name)),
  );
  return execFileSync(command, args, {
    cwd,
    encoding: 'utf8',
    stdio: 'pipe',
    env: { ...env, ...NO_GPU, ...NPM_SETTINGS },
  });
}

const runNpm = (cwd: string, ...args: string[]) => run(cwd, process.execPath, npm, ...args);

/** A new repository with the files that a commit here would have. */
function freshClone() {
  const clone = scratchFolder();
  const files = run(root, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0');
  for (const file of files.filter((name) => name && existsSync(join(root, name))))
    cpSync(join(root, file), join(clone, file));
  run(clone, 'git', 'init', '--quiet');
  run(clone, 'git', 'add', '.');
  run(clone, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '--quiet', '-m', 'Copy');
  return clone;
}

function checkInstall(...install: string[]) {
  const project = scratchFolder();
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
  runNpm(project, 'install', ...install);
  assert.equal(run(project, process.execPath, '--input-type=module', '-e', TRANSFORM), '1024\n');
  assert.match(runNpm(project, 'exec', '--no', 'pinlane', 'memory'), /^cpu /m);
  return project;
}

test('a fresh clone starts, and its pack installs with no scripts and with types', { skip: withoutNpm }, () => {
  const clone = freshClone();
  assert.equal(JSON.parse(runNpm(clone, 'start', '--silent', '--', 'memory', '--json')).devices[0].id, 'cpu');
  const pack = runNpm(clone, 'pack', '--silent').trim();
  const project = checkInstall('--ignore-scripts', join(clone, pack));
  writeFileSync(join(project, 'use.ts'), `${TRANSFORM}\n// @ts-expect-error\nfft(signal, { axis: 'last' });`);
  const types = ['--types', 'node', '--typeRoots', join(root, 'node_modules/@types')];
  const flags = [
    '--strict',
    '--noEmit',
    '--skipDefaultLibCheck',
    '--module',
    'nodenext',
    '--target',
    'es2022',
    ...types,
  ];
  run(project, process.execPath, join(root, 'node_modules/typescript/bin/tsc'), ...flags, 'use.ts');
});

test(
  'the package installs from a git URL',
  { skip: withoutNpm },
  () => void checkInstall(`git+${pathToFileURL(freshClone())}`),
);

test('importing the package loads no GPU library and starts no thread', () => {
  const program = `await import('pinlane'); const { sharedObjects, workers } = process.report.getReport();
    console.log(JSON.stringify([sharedObjects.filter((path) => /cuda|cufft|nvidia|nvrtc/.test(path)), workers]));`;
  assert.equal(runNode(['--input-type=module', '-e', program]).stdout, '[[],[]]\n');
});

test('the portable path works without any Linux call, and idle threads let the process end', () => {
  const { status, stdout, stderr } = runNode(['--input-type=module', '-e', TRANSFORM], { PINLANE_PORTABLE: '1' });
  assert.deepEqual([status, stdout], [0, '1024\n']);
  assert.match(stderr, /cannot grow without virtual memory/);
});

test(
  "NVRTC is looked for under pip's and conda's folders, and never among stubs",
  { skip: needsUnix('shared objects') },
  () => {
    const prefix = scratchFolder();
    const folders = [
      'lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib',
      'lib/python3.9/site-packages/nvidia/cu13/lib',
      'lib',
      'lib/stubs',
    ];
    const files = folders.map((folder) => join(prefix, folder, 'libnvrtc.so.12'));
    for (const [index, folder] of folders.entries()) {
      mkdirSync(join(prefix, folder), { recursive: true });
      writeFileSync(files[index], '');
    }
    process.env.CONDA_PREFIX = prefix;
    const found = [...libraryCandidates('nvrtc')].filter((path) => path.startsWith(prefix));
    assert.deepEqual(found.sort(), files.slice(0, 3).sort());
  },
);

test('Windows has its own names and folders', () => {
  assert.deepEqual(libraryNames('cuda', 'win32'), ['nvcuda.dll']);
  assert.ok(libraryNames('nvrtc', 'win32').includes('nvrtc64_120_0.dll'));
  assert.ok(libraryFolders({ CUDA_PATH: 'toolkit' }, 'win32').includes(join('toolkit', 'bin')));
});
