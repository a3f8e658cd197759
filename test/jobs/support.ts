import assert from 'node:assert/strict';
import { save, type HostArray } from 'pinlane';
import { bytesOf } from '#lib/core/host-array.js';
import { parseSize } from '#lib/core/size.js';
import { createArray } from '#lib/formats/index.js';
import { reverseAxes } from '#lib/formats/transpose.js';

export async function saveAs(path: string, array: HostArray) {
  if (!path.endsWith('fortran.npy')) return save(path, array);
  const { data, shape, dtype } = array;
  const writer = await createArray(path, { shape, dtype, order: 'F' });
  await writer.write(0, await reverseAxes(bytesOf(data), shape, dtype));
  await writer.commit();
}

/** The budget that a job's error asks for. */
export async function budgetNeeded(job, input: string, output: string, options: object) {
  const error = await job(input, output, { ...options, budget: 1 }).then(undefined, (thrown) => thrown);
  assert.equal(error.code, 'OUT_OF_MEMORY', error.message);
  return parseSize('The budget', /needs a budget of (.*?B)/.exec(error.message)![1]);
}
