// Plain HDF5, as h5py and netCDF-4 write it: datasets in C order, named by their paths.
import { show } from '../../core/arguments.js';
import { invalidArgument } from '../../core/errors.js';
import type { InputFormat, Item, Listing, StoredArray } from '../array-file.js';
import { itemOf, MAX_DEPTH, MAX_LISTED, noSuchKey, offerChoice, onlyArray } from '../catalogue.js';
import { complexDType } from '../encoding.js';
import { NotNumeric, unsupportedContent } from '../file-errors.js';
import { checkStoredShape, lastAxis } from '../header-checks.js';
import { datasetValues } from './dataset-values.js';
import type { Entity } from './entity.js';
import { openHdf5, type Hdf5Input } from './open.js';

const SIGNATURE = '\x89HDF\r\n\x1a\n';

/** A file may begin with someone else's data, of 512 bytes times a power of two. */
function hasSignature(head: Buffer): boolean {
  for (let at = 0; at < head.length; at = Math.max(512, 2 * at)) {
    if (head.toString('latin1', at, at + SIGNATURE.length) === SIGNATURE) return true;
  }
  return false;
}

function openDataset(input: Hdf5Input, key: string, { dataset, other }: Entity): StoredArray {
  const { name } = input.file;
  if (!dataset) {
    const { kind, isNumeric } = other!;
    const remedy = 'Save the numbers that you need as a plain dataset.';
    const content = `${show(key)} as ${kind}`;
    throw isNumeric ? unsupportedContent(name, content, remedy) : new NotNumeric(name, kind, content, remedy);
  }
  const partType = dataset.partType === 'float16' ? 'float32' : dataset.partType;
  const dtype = dataset.isComplex ? complexDType(partType) : partType;
  const shape = checkStoredShape(name, dataset.shape);
  return {
    info: { shape, dtype, order: 'C', format: 'hdf5', defaultAxis: lastAxis(shape), key },
    values: datasetValues(input, key, dataset, dtype),
  };
}

/** Level by level, so that a listing which is cut short has the top of the file. Links may go in circles. */
async function list(input: Hdf5Input, group: string): Promise<Listing> {
  const items: Item[] = [];
  const seen = new Set<string | undefined>();
  const waiting = [{ path: group, depth: 0 }];
  let isComplete = true;
  for (const { path, depth } of waiting) {
    const entity = await input.hdf5.call('describe', path || '/', []);
    if (!entity.members) items.push(await itemOf(path, () => openDataset(input, path, entity), entity.shape));
    if (!entity.members || seen.has(entity.address)) continue;
    seen.add(entity.address);
    const taken = entity.members.slice(0, depth < MAX_DEPTH ? MAX_LISTED + 1 - waiting.length : 0);
    isComplete &&= taken.length === entity.members.length;
    for (const member of taken) waiting.push({ path: `${path}/${member}`, depth: depth + 1 });
  }
  return { items, isComplete };
}

async function find(input: Hdf5Input, key: string): Promise<StoredArray> {
  const { name } = input.file;
  let path = '';
  let entity = await input.hdf5.call('describe', '/', []);
  // Name by name, since the library takes a path that leads nowhere for damage.
  for (const member of key.split('/').filter(Boolean)) {
    if (!entity.members?.includes(member)) throw noSuchKey(name, key, await list(input, ''));
    entity = await input.hdf5.call('describe', (path += `/${member}`), []);
  }
  if (!entity.members) return openDataset(input, path, entity);
  throw invalidArgument(`${show(key)} in ${name} is a group. ${offerChoice(await list(input, path))}`);
}

export const hdf5Input: InputFormat = {
  name: 'hdf5',
  title: '.h5',
  recognizes: hasSignature,
  open: (file) =>
    openHdf5(file, (input) => ({
      list: () => list(input, ''),
      choose: async (key) => (key === undefined ? onlyArray(file.name, await list(input, '')) : find(input, key)),
    })),
};
