import { open } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { withIo } from './file-errors.js';
import { newHiddenPath, removeHidden } from './leftovers.js';
import { OpenFile } from './open-file.js';
import { isTaken } from './output-path.js';

/** A new hidden file, which goes when the process exits. */
export async function createTemporary(folder: string, name: string, mode = 0o666): Promise<OpenFile> {
  const path = newHiddenPath(resolve(folder));
  try {
    return new OpenFile(await withIo('write', name, () => open(path, 'wx+', mode)), path, name, 0);
  } catch (error) {
    await removeHidden(path);
    throw error;
  }
}

export async function discardTemporary(file: OpenFile): Promise<void> {
  await file.close();
  await removeHidden(file.path);
}

/** It depends on the disk, and even on the folder, so it is tried. */
export async function ignoresCase(folder: string): Promise<boolean> {
  const file = await createTemporary(folder, folder);
  const found = await isTaken(join(dirname(file.path), basename(file.path).toUpperCase()));
  await discardTemporary(file);
  return found;
}

/** Working files that lose their names at once, so that not even a killed process leaves one behind. */
export class SpillFiles {
  readonly #files: OpenFile[] = [];

  constructor(private readonly folder: string) {}

  readonly create = async (): Promise<OpenFile> => {
    const file = await createTemporary(this.folder, `a temporary file in ${this.folder}`, 0o600);
    this.#files.push(file);
    await removeHidden(file.path);
    return file;
  };

  async close(): Promise<void> {
    await Promise.all(this.#files.splice(0).map((file) => file.close()));
  }
}
