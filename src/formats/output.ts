// The one way to an output file: its name is claimed before the work, and nothing there is replaced unless asked.
import { link, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { invalidArgument, PinlaneError, toError } from '../core/errors.js';
import { MiB } from '../core/size.js';
import { claimPath } from './claim.js';
import { systemCode, warnOfFile, withIo } from './file-errors.js';
import { removeHidden, sweepLeftovers } from './leftovers.js';
import { OpenFile } from './open-file.js';
import { checkIsNoInput, findOutputTarget, isTaken, withSuffix } from './output-path.js';
import type { OutputPathOptions, OutputTarget } from './output-path.js';
import { createTemporary, discardTemporary } from './temporary-file.js';
import { isOpenElsewhere, renameWhenFree } from './windows-files.js';

function alreadyExists(name: string): PinlaneError {
  return invalidArgument(`${name} already exists. Choose another name, or replace it with --force.`);
}

/** A rename that replaces nothing. False when the name is taken. */
async function renameIfFree(from: string, to: string): Promise<boolean> {
  try {
    await link(from, to);
  } catch {
    // Some disks have no hard links, and there a look just before must do.
    if (await isTaken(to)) return false;
    await renameWhenFree(from, to);
  }
  return true;
}

/** Not every system can sync a folder, and the file is whole either way. */
async function syncFolder(path: string): Promise<void> {
  const folder = await open(path, 'r').catch(() => undefined);
  await folder?.sync().catch(() => undefined);
  await folder?.close();
}

export class Output implements AsyncDisposable {
  private constructor(
    /** What the user calls it. */
    readonly name: string,
    private readonly target: OutputTarget,
    private readonly force: boolean,
    private readonly release?: () => Promise<void>,
  ) {}

  /** Refuses a name that cannot or should not be written, or that a running job has. It is held until disposed. */
  static async claim(name: string, { inputs = [], force = false }: OutputPathOptions = {}): Promise<Output> {
    await checkIsNoInput(name, inputs);
    const target = await findOutputTarget(name);
    const output = new Output(name, target, force, await withIo('write', name, () => claimPath(target.path, name)));
    await sweepLeftovers(output.folder);
    if (force || !(await isTaken(target.path))) return output;
    await output[Symbol.asyncDispose]();
    throw alreadyExists(name);
  }

  /** For a call that replaces a whole file in one step. Any number may run at once, and the last to end counts. */
  static async replacing(name: string): Promise<Output> {
    const output = new Output(name, await findOutputTarget(name), true);
    await sweepLeftovers(output.folder);
    return output;
  }

  /** Where the file really goes, past any symbolic link. */
  get path(): string {
    return this.target.path;
  }

  get folder(): string {
    return dirname(this.path);
  }

  /** A hidden file to fill, and then to `publish` or discard. */
  async createDraft(): Promise<OpenFile> {
    const { existing } = this.target;
    // Only a claimed name has work ahead of it.
    if (existing && this.release && (await isOpenElsewhere(this.path))) {
      warnOfFile(`${this.name} is open in another program. Close that program, or the result gets another name.`);
    }
    const draft = await createTemporary(this.folder, this.name);
    // A private file stays private. Some disks have no modes.
    if (existing) await draft.setMode(Number(existing.mode) & 0o777).catch(() => undefined);
    return draft;
  }

  /**
   * Syncs a draft and gives it the name, so that even after a power cut that is the old file or the new one.
   * Where it cannot have the name it gets another, which the error tells.
   */
  async publish(draft: OpenFile): Promise<void> {
    await draft.sync();
    await draft.close();
    try {
      await withIo('write', this.name, async () => {
        if (this.force) await renameWhenFree(draft.path, this.path);
        else if (!(await renameIfFree(draft.path, this.path))) throw this.appeared();
      });
    } catch (cause) {
      const kept = await this.keepAside(draft).catch(() => undefined);
      if (kept === undefined) throw cause;
      throw new PinlaneError('IO', `${toError(cause).message} The result is in ${kept}.`, { cause });
    } finally {
      await removeHidden(draft.path);
      await syncFolder(this.folder);
    }
  }

  /** The file appears whole, or not at all. */
  async write<Result>(fill: (draft: OpenFile) => Promise<Result>): Promise<Result> {
    const draft = await this.createDraft();
    try {
      const result = await fill(draft);
      await this.publish(draft);
      return result;
    } finally {
      await discardTemporary(draft);
    }
  }

  writeText(pieces: Iterable<string>): Promise<void> {
    return this.write(async (draft) => {
      let batch = '';
      for (const piece of pieces) {
        if ((batch += piece).length < MiB) continue;
        await draft.write(draft.size, Buffer.from(batch));
        batch = '';
      }
      await draft.write(draft.size, Buffer.from(batch));
    });
  }

  /** An empty file under the final name, for a recording, which is of use at every length. */
  openInPlace(): Promise<OpenFile> {
    return withIo('write', this.name, async () => {
      const handle = await open(this.path, this.force ? 'w+' : 'wx+').catch((error: unknown) => {
        throw systemCode(error) === 'EEXIST' ? alreadyExists(this.name) : error;
      });
      return new OpenFile(handle, this.path, this.name, 0);
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.release?.();
  }

  private appeared(): PinlaneError {
    return new PinlaneError('IO', `Another file appeared at ${this.name} during the work, and was left as it is.`);
  }

  private async keepAside(draft: OpenFile): Promise<string> {
    for (let number = 1; ; number++) {
      const path = withSuffix(this.path, `.kept-${number}`);
      if (await renameIfFree(draft.path, path)) return path;
    }
  }
}
