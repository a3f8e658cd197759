import { dirname } from 'node:path';
import { MiB } from '../core/size.js';
import { findOutputTarget } from './output-path.js';
import { createTemporary, discardTemporary, publishTemporary } from './temporary-file.js';

/** The file appears whole, or not at all. */
export async function writeText(path: string, pieces: Iterable<string>): Promise<void> {
  const target = await findOutputTarget(path);
  const file = await createTemporary(dirname(target.path), path);
  try {
    let batch = '';
    for (const piece of pieces) {
      if ((batch += piece).length < MiB) continue;
      await file.write(file.size, Buffer.from(batch));
      batch = '';
    }
    await file.write(file.size, Buffer.from(batch));
    await publishTemporary(file, target.path);
  } catch (error) {
    await discardTemporary(file);
    throw error;
  }
}
