// A numbered PNG for each frame and a WAV for each track. They are hidden until all are whole, and then appear together.
import { readdir, rmdir } from 'node:fs/promises';
import { dirname, join, resolve, toNamespacedPath } from 'node:path';
import { invalidArgument, PinlaneError } from '../../core/errors.js';
import { withIo } from '../../formats/file-errors.js';
import { newHiddenPath, removeHidden } from '../../formats/leftovers.js';
import type { OpenFile } from '../../formats/open-file.js';
import { checkIsNoInput, isTaken, makeOutputFolder, type OutputPathOptions } from '../../formats/output-path.js';
import { Output } from '../../formats/output.js';
import { createTemporary } from '../../formats/temporary-file.js';
import { renameWhenFree } from '../../formats/windows-files.js';
import type { Destination, Material } from './destination.js';
import type { Pattern } from './options.js';

/** Files that are being synced at once, so that the threads need not wait for the disk. */
const WRITES_AT_ONCE = 8;
/** One at a time, a long sequence would lie there in part for many seconds. */
const NAMES_AT_ONCE = 256;

type Move = readonly [from: string, to: string];

function frameName({ before, digits, after }: Pattern, number: number): string {
  return before + String(number).padStart(digits, '0') + after;
}

function isFrameName(pattern: Pattern, name: string): boolean {
  const number = name.slice(pattern.before.length, -pattern.after.length);
  return /^\d+$/.test(number) && frameName(pattern, Number(number)) === name;
}

/** The word `sound` takes the place of the number. */
function soundName({ before, after }: Pattern, track: number): string {
  return `${before}sound${track > 0 ? `-${track + 1}` : ''}${after.replace(/png$/i, 'wav')}`;
}

/** After a failure, nothing is still under way. */
async function inBatches<Item>(items: readonly Item[], act: (item: Item) => Promise<void>): Promise<void> {
  for (let first = 0; first < items.length; first += NAMES_AT_ONCE) {
    const batch = items.slice(first, first + NAMES_AT_ONCE).map(act);
    await Promise.allSettled(batch);
    await Promise.all(batch);
  }
}

export class Sequence implements Destination {
  readonly encoding = 'png';
  readonly soundFiles: string[];
  /** Hidden files, and the names that they are to have. */
  private readonly drafts = new Map<string, string>();
  private claim: Output | undefined;
  /** The topmost folder that was made for it. */
  private made: string | undefined;

  private constructor(
    private readonly name: string,
    private readonly pattern: Pattern,
    tracks: number,
    private readonly options: OutputPathOptions,
  ) {
    this.soundFiles = Array.from({ length: tracks }, (_, track) => join(pattern.folder, soundName(pattern, track)));
  }

  static async claim(name: string, pattern: Pattern, tracks: number, options: OutputPathOptions): Promise<Sequence> {
    const sequence = new Sequence(name, pattern, tracks, options);
    try {
      if (!(await isTaken(pattern.folder))) sequence.made = await makeOutputFolder(pattern.folder);
      sequence.claim = await Output.claim(name, { force: true });
      await sequence.findReplaced();
      return sequence;
    } catch (error) {
      await sequence[Symbol.asyncDispose]();
      throw error;
    }
  }

  async write({ pictures, sounds, onFrame, beforePublishing }: Material): Promise<number> {
    let bytes = 0;
    const save = async (path: string, fill: (draft: OpenFile) => Promise<void>): Promise<void> => {
      const draft = await createTemporary(this.pattern.folder, path);
      this.drafts.set(draft.path, path);
      try {
        await fill(draft);
        await draft.sync();
        bytes += draft.size;
      } finally {
        await draft.close();
      }
    };
    for (const [track, { writeWav }] of sounds.entries()) await save(this.soundFiles[track]!, writeWav);
    const writes: Promise<void>[] = [];
    const finishFirst = async (): Promise<void> => {
      await writes.shift();
      onFrame(bytes);
    };
    try {
      let number = 0;
      for await (const png of pictures) {
        const write = save(join(this.pattern.folder, frameName(this.pattern, number++)), (draft) =>
          draft.write(0, png),
        );
        write.catch(() => undefined);
        if (writes.push(write) > WRITES_AT_ONCE) await finishFirst();
      }
      while (writes.length > 0) await finishFirst();
    } finally {
      await Promise.allSettled(writes);
    }
    await beforePublishing();
    await this.publish();
    return bytes;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await inBatches([...this.drafts.keys()], removeHidden);
    await this.claim?.[Symbol.asyncDispose]();
    if (this.made === undefined) return;
    // On Windows `mkdir` may give its path in the long form.
    const topmost = toNamespacedPath(this.made);
    // Only an empty folder can be removed.
    for (
      let folder = toNamespacedPath(resolve(this.pattern.folder));
      folder.length >= topmost.length;
      folder = dirname(folder)
    ) {
      await rmdir(folder).catch(() => undefined);
    }
  }

  /** Every old frame counts, since an editor would take those past our last one for part of the sequence. */
  private async findReplaced(): Promise<string[]> {
    const { pattern, options } = this;
    const entries = await withIo('write', this.name, () => readdir(pattern.folder, { withFileTypes: true }));
    const found = [];
    for (const entry of entries) {
      const path = join(pattern.folder, entry.name);
      if (!isFrameName(pattern, entry.name) && !this.soundFiles.includes(path)) continue;
      if (!options.force) {
        throw invalidArgument(`${path} already exists. Choose another folder, or replace the sequence with --force.`);
      }
      if (entry.isDirectory())
        throw new PinlaneError('IO', `Cannot write ${path}: it is a folder. Choose another name.`);
      await checkIsNoInput(path, options.inputs ?? []);
      found.push(path);
    }
    return found;
  }

  /** The old files step aside first, so that a failure can put everything back. */
  private async publish(): Promise<void> {
    const aside = (await this.findReplaced()).map(
      (path) => [path, newHiddenPath(resolve(this.pattern.folder))] as const,
    );
    const done: Move[] = [];
    const move = async ([from, to]: Move): Promise<void> => {
      if (await isTaken(to))
        throw new PinlaneError('IO', `Another file is in the way at ${to}, and was left as it is.`);
      await withIo('write', this.name, () => renameWhenFree(from, to));
      done.push([from, to]);
    };
    try {
      await inBatches(aside, move);
      await inBatches([...this.drafts], move);
    } catch (error) {
      for (const [from, to] of done.reverse()) await renameWhenFree(to, from).catch(() => undefined);
      throw error;
    } finally {
      await inBatches(aside, ([, hidden]) => removeHidden(hidden));
    }
  }
}
