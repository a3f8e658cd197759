// Notices an input that changes while it is read, which would give values from two versions of it.
import type { BigIntStats } from 'node:fs';
import { PinlaneError } from '../core/errors.js';
import type { OpenFile } from './open-file.js';
import { statsOf } from './output-path.js';

export class InputVersion {
  private constructor(
    private readonly file: OpenFile,
    private readonly opened: BigIntStats,
  ) {}

  static async of(file: OpenFile): Promise<InputVersion> {
    return new InputVersion(file, await file.stats());
  }

  /** For a result that stands for the whole file. One that was only moved or deleted is still read as it was. */
  async checkUnchanged(): Promise<void> {
    const { file, opened } = this;
    const versions = [await file.stats(), (await statsOf(file.path)) ?? opened];
    const differs = ({ ino, size, mtimeNs }: BigIntStats): boolean =>
      ino !== opened.ino || size !== opened.size || mtimeNs !== opened.mtimeNs;
    if (versions.some(differs)) throw this.changed();
  }

  /** Runs `read`, which may read the start of a file that is still growing. A change outranks what `read` made of it. */
  unlessRewritten<Result>(read: () => Promise<Result>): Promise<Result> {
    return read().finally(async () => {
      const { size, mtimeNs } = await this.file.stats();
      if (mtimeNs !== this.opened.mtimeNs && size <= this.opened.size) throw this.changed();
    });
  }

  private changed(): PinlaneError {
    return new PinlaneError(
      'IO',
      `${this.file.name} changed while it was being read. Try again once the program that writes it has finished.`,
    );
  }
}
