// The package as a user on Windows gets it: packed, and installed with that system's dependencies and no scripts.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { root, scratchFolder } from './environment.js';

const cache = join(root, 'node_modules/.cache/pinlane-windows');

// npm 10 runs `prepare` when it packs, whatever it is told, so it gets a copy without one.
const INSTALL = `
test -e "$1/ready" && exit
rm -rf ./*/ && mkdir -p "$1/source" && cd "$1/source"
for part in dist prebuilt native package.json; do cp -r "$0/$part" .; done
npm pkg delete scripts.prepare
npm pack --silent --pack-destination ..
cd .. && rm -r source && echo '{ "type": "module" }' >package.json
npm install --os=win32 --cpu=x64 --ignore-scripts --prefer-offline --no-audit --no-update-notifier ./*.tgz
touch ready`;

function fingerprint(): string {
  const under = (folder: string) =>
    readdirSync(join(root, folder), { recursive: true }).map((name) => `${folder}/${name}`);
  const hash = createHash('sha256');
  for (const name of ['package.json', ...['dist', 'prebuilt', 'native'].flatMap(under).sort()]) {
    if (statSync(join(root, name)).isFile()) hash.update(name).update(readFileSync(join(root, name)));
  }
  return hash.digest('hex').slice(0, 16);
}

let installed: string | undefined;

/** The folder of the installed package. Test files share it, so they must not write there. */
export function installForWindows(): string {
  if (installed) return installed;
  const project = fingerprint();
  mkdirSync(cache, { recursive: true });
  // npm's own variables would point a nested npm back at this project.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|INIT_CWD)/.test(name)));
  execFileSync('flock', ['lock', 'sh', '-ec', INSTALL, root, project], { cwd: cache, env, stdio: 'pipe' });
  return (installed = join(cache, project, 'node_modules/pinlane'));
}

/** A copy of the installed package with the built tests in it, which then test that package. */
export function packageWithTests(): string {
  const [installed, outer] = [installForWindows(), scratchFolder()];
  const folder = join(outer, 'pinlane');
  cpSync(installed, folder, { recursive: true });
  cpSync(join(root, 'build'), join(folder, 'build'), { recursive: true });
  symlinkSync(join(root, 'test'), join(folder, 'test'));
  // What only the tests import is found after the package's own dependencies.
  symlinkSync(dirname(installed), join(folder, 'node_modules'));
  symlinkSync(join(root, 'node_modules'), join(outer, 'node_modules'));
  return folder;
}
