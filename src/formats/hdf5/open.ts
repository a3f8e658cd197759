import type { Catalogue } from '../array-file.js';
import { damaged } from '../file-errors.js';
import type { OpenFile } from '../open-file.js';
import { Hdf5File } from './hdf5-file.js';

export interface Hdf5Input {
  readonly file: OpenFile;
  readonly hdf5: Hdf5File;
}

/** The catalogue that `describe` makes from the names at the top of a file. Closing it ends the library. */
export async function openHdf5(
  file: OpenFile,
  describe: (input: Hdf5Input, names: string[]) => Catalogue,
): Promise<Catalogue> {
  const hdf5 = new Hdf5File((symptom) => damaged(file.name, `the HDF5 library says: ${symptom}`), file.signal);
  try {
    return { ...describe({ file, hdf5 }, await hdf5.call('open', file.path)), close: () => hdf5.close() };
  } catch (error) {
    await hdf5.close();
    throw error;
  }
}
