// MATLAB 7.3: an HDF5 file behind MATLAB's header, with one dataset a variable and its axes reversed.
import { show } from '../../core/arguments.js';
import { bytesOf } from '../../core/host-array.js';
import { elementCount, MAX_RANK, type Shape } from '../../core/shape.js';
import type { InputFormat, StoredArray } from '../array-file.js';
import { directValues } from '../encoding.js';
import { damaged } from '../file-errors.js';
import { datasetValues } from '../hdf5/dataset-values.js';
import { Hdf5File } from '../hdf5/hdf5-file.js';
import type { Dataset } from '../hdf5/worker.js';
import { checkStoredShape, chooseByKey } from '../header-checks.js';
import type { OpenFile } from '../open-file.js';
import { classDType, describeVariable, hasVersion, LEVEL_HDF5, notNumeric } from './matlab.js';

/** An empty array is stored as the list of its lengths. */
async function readEmptyShape(file: OpenFile, hdf5: Hdf5File, key: string, dataset: Dataset): Promise<Shape> {
  const rank = elementCount(dataset.shape);
  if (rank <= MAX_RANK && !dataset.isComplex) {
    const lengths = new Float64Array(rank);
    await datasetValues(file, hdf5, key, dataset, 'float64').readAll(bytesOf(lengths));
    if (lengths.includes(0)) return [...lengths];
  }
  throw damaged(file.name, `the empty array ${show(key)} has no valid shape`);
}

async function openVariable(file: OpenFile, hdf5: Hdf5File, wanted: string | undefined): Promise<StoredArray> {
  // Names that start with # are MATLAB's own stores for cells and objects.
  const names = (await hdf5.call('open', file.path)).filter((name) => !name.startsWith('#'));
  const variables = names.map((key) => ({ key }));
  const { key } = chooseByKey(file.name, variables, wanted);
  const { attributes, dataset } = await hdf5.call('describe', key, ['MATLAB_class', 'MATLAB_empty', 'MATLAB_sparse']);
  const className = 'MATLAB_sparse' in attributes ? 'sparse' : (attributes['MATLAB_class'] ?? 'unknown');
  const partType = classDType(file.name, key, className);
  if (!dataset) throw notNumeric(file.name, key, 'unknown');
  if (Number(attributes['MATLAB_empty'])) {
    const shape = checkStoredShape(file.name, await readEmptyShape(file, hdf5, key, dataset));
    const values = directValues({ read: () => Promise.resolve() });
    return { info: describeVariable(key, shape, partType, false), values };
  }
  const info = describeVariable(
    key,
    checkStoredShape(file.name, dataset.shape.toReversed()),
    partType,
    dataset.isComplex,
  );
  return { info, values: datasetValues(file, hdf5, key, dataset, info.dtype) };
}

export const mat73Input: InputFormat = {
  title: '.mat',
  recognizes: (head) => hasVersion(head, LEVEL_HDF5),
  async open(file, key) {
    const hdf5 = new Hdf5File((symptom) => damaged(file.name, `the HDF5 library says: ${symptom}`), file.signal);
    try {
      return { ...(await openVariable(file, hdf5, key)), close: () => hdf5.close() };
    } catch (error) {
      await hdf5.close();
      throw error;
    }
  },
};
