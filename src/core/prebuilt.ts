import { readFileSync } from 'node:fs';

/** Reads a compiled kernel that ships with the package. `npm run kernels` builds them from `kernels/`. */
export function readPrebuilt(name: string): Buffer {
  return readFileSync(new URL(`../../prebuilt/${name}`, import.meta.url));
}
