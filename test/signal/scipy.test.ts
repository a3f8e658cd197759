import { test } from 'node:test';
import { onEveryBackend } from '../support/backends.js';
import { checkAgainstScipy, needsScipy } from './against-scipy.js';
import { casesOf, MAKERS } from './cases.js';

onEveryBackend('Signal functions', (backend) => {
  for (const call of Object.keys(MAKERS)) {
    test(`${call} gives SciPy's results`, needsScipy, () =>
      checkAgainstScipy(backend, casesOf(call, 30), { mostOnCuda: 2 }),
    );
  }

  test('each gives the same inside a fused function', needsScipy, () => {
    const cases = Object.keys(MAKERS).flatMap((call) => casesOf(call, 6, 100));
    const onDevice = cases.filter(({ options }) => !(options.window instanceof Float64Array));
    return checkAgainstScipy(backend, onDevice, { mostOnCuda: 3, fused: true });
  });
});
