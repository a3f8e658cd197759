// Builds prebuilt/ from kernels/ and native/. With --check it changes nothing, and fails when a shipped file is out of date.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { compilePtxKernels } from './compile-ptx.js';
import { compileNativeLibraries } from './compile-native.js';
import { compileWasmKernels } from './compile-wasm.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const prebuilt = join(root, 'prebuilt');
const checkOnly = process.argv.includes('--check');

const outputs = new Map([...compileWasmKernels(root), ...compilePtxKernels(root), ...compileNativeLibraries()]);
mkdirSync(prebuilt, { recursive: true });
const orphans = readdirSync(prebuilt).filter((name) => !outputs.has(name));
const changed = [...outputs].filter(([name, content]) => {
  const path = join(prebuilt, name);
  return !existsSync(path) || !content.equals(readFileSync(path));
});

if (checkOnly) {
  const stale = [...changed.map(([name]) => name), ...orphans];
  console.log(stale.length > 0 ? `Out of date: ${stale.join(', ')}. Run npm run kernels.` : 'prebuilt/ is current.');
  process.exitCode = stale.length > 0 ? 1 : 0;
} else {
  for (const name of orphans) rmSync(join(prebuilt, name));
  for (const [name, content] of changed) {
    writeFileSync(join(prebuilt, name), content);
    console.log(`prebuilt/${name}: ${content.length} bytes`);
  }
}
