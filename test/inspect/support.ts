import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pinlane } from '../support/command.js';
import { scratchFolder } from '../support/environment.js';

export function runJson(command: string, args: string[], env = {}, status = 0) {
  const result = pinlane([command, '--json', ...args], env);
  assert.equal(result.status, status, result.stderr);
  assert.doesNotMatch(result.stderr, /violation/i);
  return JSON.parse(result.stdout);
}

/** A script in a project of its own. `body` starts on line 2, with `gpu` open. */
export function scriptWith(body: string, name = 'script.mjs') {
  const folder = scratchFolder();
  // Not a link, which Windows lets few users make.
  const install = join(folder, 'node_modules/pinlane');
  mkdirSync(install, { recursive: true });
  writeFileSync(join(install, 'package.json'), '{ "type": "module", "exports": "./index.js" }');
  writeFileSync(join(install, 'index.js'), `export * from ${JSON.stringify(import.meta.resolve('pinlane'))};`);
  const script = join(folder, name);
  writeFileSync(script, `import { add, copy, fft, open } from 'pinlane'; export const gpu = await open();\n${body}`);
  return { folder, script, output: join(folder, 'report.html'), trace: join(folder, 'trace.json') };
}

export function profileOf(body: string, env = {}, status = 0) {
  const paths = scriptWith(body);
  const report = runJson(
    'profile',
    ['-o', paths.output, '--trace', paths.trace, paths.script],
    { PINLANE_DEVICE: 'cpu', ...env },
    status,
  );
  return { ...paths, report, events: JSON.parse(readFileSync(paths.trace, 'utf8')).traceEvents };
}

export const lineOf = ({ site }: { site: string }) => Number(site.split(':').at(-1));
