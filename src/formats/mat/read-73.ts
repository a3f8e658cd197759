// MATLAB 7.3: an HDF5 file behind MATLAB's header. Axes are reversed, a struct is a group, and a cell holds references.
import { show } from '../../core/arguments.js';
import { bytesOf } from '../../core/host-array.js';
import { elementCount, MAX_RANK, type Shape } from '../../core/shape.js';
import type { InputFormat, StoredArray } from '../array-file.js';
import { NO_VALUES } from '../encoding.js';
import { damaged } from '../file-errors.js';
import { leadingBox } from '../../core/strides.js';
import { datasetValues } from '../hdf5/dataset-values.js';
import type { Dataset, Entity } from '../hdf5/entity.js';
import { openHdf5, type Hdf5Input } from '../hdf5/open.js';
import { checkStoredShape } from '../header-checks.js';
import { classDType, describeVariable, hasVersion, LEVEL_HDF5, notNumeric } from './matlab.js';
import { matCatalogue, type Value } from './variables.js';

const ATTRIBUTES = ['MATLAB_class', 'MATLAB_empty', 'MATLAB_sparse'];
/** The group of everything that cells and struct arrays refer to. */
const REFERRED = '/#refs#';

/** An empty array is stored as the list of its lengths. */
async function readEmptyShape(input: Hdf5Input, path: string, dataset: Dataset): Promise<Shape> {
  const rank = elementCount(dataset.shape);
  if (rank <= MAX_RANK && !dataset.isComplex) {
    const lengths = new Float64Array(rank);
    await datasetValues(input, path, dataset, 'float64').readAll(bytesOf(lengths));
    if (lengths.includes(0)) return [...lengths];
  }
  throw damaged(input.file.name, `the empty array ${show(path)} has no valid shape`);
}

/** The values that `lists` of references of one shape refer to, element by element. */
function referredValues(input: Hdf5Input, lists: readonly string[], stored: Shape): Value['members'] {
  return async function* (first) {
    for (let member = first; member < lists.length * elementCount(stored); member++) {
      const box = leadingBox(stored, Math.floor(member / lists.length), 1);
      yield await readValue(input, await input.hdf5.call('follow', lists[member % lists.length]!, box, REFERRED));
    }
  };
}

async function readStruct(
  input: Hdf5Input,
  path: string,
  fields: string[],
): Promise<Omit<Value, 'className' | 'open'>> {
  const paths = fields.map((field) => `${path}/${field}`);
  const opening: Entity | undefined = paths[0] ? await input.hdf5.call('describe', paths[0], ATTRIBUTES) : undefined;
  // In a struct array each field is a list of references, which unlike a cell has no class.
  if (opening?.shape && opening.holdsReferences && !('MATLAB_class' in opening.attributes)) {
    return { shape: opening.shape.toReversed(), fields, members: referredValues(input, paths, opening.shape) };
  }
  async function* members(first: number): AsyncGenerator<Value> {
    for (const field of paths.slice(first)) yield await readValue(input, field);
  }
  return { shape: [1, 1], fields, members };
}

async function readValue(input: Hdf5Input, path: string): Promise<Value> {
  const { name } = input.file;
  const entity = await input.hdf5.call('describe', path, ATTRIBUTES);
  const { attributes, dataset, shape: stored = [], members } = entity;
  const givenClass = (attributes['MATLAB_class'] ?? 'unknown').replace('canonical empty', 'double');
  const className = 'MATLAB_sparse' in attributes ? 'sparse' : givenClass;
  const isEmpty = dataset !== undefined && Boolean(Number(attributes['MATLAB_empty']));
  const shape = isEmpty ? await readEmptyShape(input, path, dataset) : stored.toReversed();
  function open(key: string): StoredArray {
    const partType = classDType(name, key, className);
    if (!dataset) throw notNumeric(name, key, 'unknown');
    const info = describeVariable(key, checkStoredShape(name, shape), partType, dataset.isComplex);
    return { info, values: isEmpty ? NO_VALUES : datasetValues(input, path, dataset, info.dtype) };
  }
  if (className === 'struct' && members) return { className, open, ...(await readStruct(input, path, members)) };
  const isCell = className === 'cell' && entity.holdsReferences;
  return { className, shape, open, members: isCell ? referredValues(input, [path], stored) : undefined };
}

export const mat73Input: InputFormat = {
  name: 'mat',
  title: '.mat',
  recognizes: (head) => hasVersion(head, LEVEL_HDF5),
  open: (file) =>
    openHdf5(file, (input, names) => {
      // Names that start with # are MATLAB's own stores for cells and objects.
      const keys = names.filter((name) => !name.startsWith('#'));
      return matCatalogue(file.name, new Map(keys.map((key) => [key, () => readValue(input, `/${key}`)])));
    }),
};
