// Rows that give the random number of a seed at an index.
import { machineOf } from '../element.js';
import { normal, uniform } from '../maths/random.js';
import { binary, convertTo, type Row } from './row.js';

function random(draw: typeof uniform, dtype: 'float32' | 'float64'): Row {
  return binary({
    operands: () => ['uint64', 'int64'],
    result: () => dtype,
    bool: convertTo('int64'),
    integer: (seed, index) => draw(seed, index, machineOf(dtype)),
    float: convertTo('int64'),
    complex: convertTo('int64'),
  });
}

export const RANDOM = {
  uniform32: random(uniform, 'float32'),
  uniform64: random(uniform, 'float64'),
  normal32: random(normal, 'float32'),
  normal64: random(normal, 'float64'),
};
