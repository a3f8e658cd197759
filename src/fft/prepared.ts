// Working out how to run a call takes longer than many transforms do, and the GPU idles meanwhile. So it is done once.
import { PlanRefused } from '../backend/fft.js';
import type { DeviceArray } from '../device/device-array.js';
import type { Engine } from '../device/engine.js';
import { runOperation, type Operation, type Pass } from '../device/operation.js';

export interface Prepared extends Pick<Operation, 'shape' | 'dtype'> {
  readonly passes: (inPlace: boolean, scratchLimit: number) => Pass[];
}

const REMEMBERED_CALLS = 128;

const remembered = new WeakMap<Engine, Map<string, Prepared>>();

function rememberingPasses({ shape, dtype, passes }: Prepared): Prepared {
  const known = new Map<number, Pass[]>();
  return {
    shape,
    dtype,
    passes(inPlace, scratchLimit) {
      const key = inPlace ? -scratchLimit : scratchLimit;
      let found = known.get(key);
      if (!found) known.set(key, (found = passes(inPlace, scratchLimit)));
      return found;
    },
  };
}

function prepareOnce(engine: Engine, key: string, prepare: () => Prepared): Prepared {
  let calls = remembered.get(engine);
  if (!calls) remembered.set(engine, (calls = new Map<string, Prepared>()));
  let prepared = calls.get(key);
  if (!prepared) {
    if (calls.size >= REMEMBERED_CALLS) calls.clear();
    calls.set(key, (prepared = rememberingPasses(prepare())));
  }
  return prepared;
}

/** Runs a call with the passes that were worked out for `key`, which names all that `prepare` depends on. */
export function runPrepared(
  operation: Omit<Operation, keyof Prepared | 'commutes'>,
  key: string,
  prepare: () => Prepared,
): DeviceArray {
  const { call, input, others, consume, obstacle } = operation;
  const { shape, dtype, passes } = prepareOnce(input.engine, key, prepare);
  try {
    return runOperation({ call, input, others, consume, shape, dtype, obstacle, passes });
  } catch (error) {
    if (!(error instanceof PlanRefused)) throw error;
    remembered.delete(input.engine);
    return runPrepared(operation, key, prepare);
  }
}
