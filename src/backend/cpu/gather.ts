import type { Address } from '../backend.js';
import { itemSize } from '../../core/dtype.js';
import type { ArrayOperand, ElementwiseJob } from '../elementwise.js';
import { moveBytes } from '../os.js';

/** Fills `count` elements at `target` with the one at `source`, doubling each time. */
function repeat(target: Address, source: Address, size: number, count: number): void {
  moveBytes(target, source, size);
  for (let done = 1; done < count; done *= 2)
    moveBytes(target + done * size, target, Math.min(done, count - done) * size);
}

/** Copies the operand's values for elements `first` to `first + count` of the job, side by side, to `tile`. */
export function gather(tile: Address, job: ElementwiseJob, operand: ArrayOperand, first: number, count: number): void {
  const { shape, shifts } = job;
  const size = itemSize(operand.dtype);
  const last = shape.length - 1;
  const step = operand.strides[last]!;
  for (let done = 0; done < count;) {
    let rest = first + done;
    let offset = 0;
    let run = count - done;
    for (let axis = last; axis >= 0; axis--) {
      const length = shape[axis]!;
      const position = rest % length;
      const shifted = (position + (shifts?.[axis] ?? 0)) % length;
      if (axis === last) run = Math.min(run, length - Math.max(position, shifted));
      offset += shifted * operand.strides[axis]!;
      rest = (rest - position) / length;
    }
    const target = tile + done * size;
    const source = operand.address + offset * size;
    if (step === 1) moveBytes(target, source, run * size);
    else if (step === 0) repeat(target, source, size, run);
    else for (let index = 0; index < run; index++) moveBytes(target + index * size, source + index * step * size, size);
    done += run;
  }
}
