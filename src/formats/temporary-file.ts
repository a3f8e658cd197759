import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { withIo } from './file-errors.js';
import { OpenFile } from './open-file.js';

const unfinished = new Set<string>();

function removeUnfinished(): void {
  for (const path of unfinished) rmSync(path, { force: true });
}

function forget(path: string): void {
  if (unfinished.delete(path) && unfinished.size === 0) process.off('exit', removeUnfinished);
}

/** A new hidden file, which goes when the process exits unless it has been published by then. */
export async function createTemporary(folder: string, name: string, mode = 0o666): Promise<OpenFile> {
  const path = resolve(folder, `.pinlane-${randomBytes(6).toString('hex')}.tmp`);
  if (unfinished.add(path).size === 1) process.on('exit', removeUnfinished);
  try {
    return new OpenFile(await withIo('write', name, () => open(path, 'wx+', mode)), path, name, 0);
  } catch (error) {
    forget(path);
    throw error;
  }
}

async function removeName(path: string): Promise<void> {
  await rm(path, { force: true }).catch(() => undefined);
  forget(path);
}

export async function discardTemporary(file: OpenFile): Promise<void> {
  await file.close();
  await removeName(file.path);
}

/** Syncs a temporary file and renames it, so that even after a power cut `target` is the old file or the new one. */
export async function publishTemporary(file: OpenFile, target: string): Promise<void> {
  await file.sync();
  await file.close();
  await withIo('write', file.name, () => rename(file.path, target));
  forget(file.path);
  // Not every system can sync a folder, and the file is whole either way.
  const folder = await open(dirname(target), 'r').catch(() => undefined);
  await folder?.sync().catch(() => undefined);
  await folder?.close();
}

/** Working files that lose their names at once, so that not even a killed process leaves one behind. */
export class SpillFiles {
  readonly #files: OpenFile[] = [];

  constructor(private readonly folder: string) {}

  readonly create = async (): Promise<OpenFile> => {
    const file = await createTemporary(this.folder, `a temporary file in ${this.folder}`, 0o600);
    this.#files.push(file);
    await removeName(file.path);
    return file;
  };

  async close(): Promise<void> {
    await Promise.all(this.#files.splice(0).map((file) => file.close()));
  }
}
