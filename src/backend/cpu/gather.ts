import type { Address } from '../address.js';
import { itemSize } from '../../core/dtype.js';
import type { ArrayOperand, ElementwiseJob } from '../elementwise.js';
import { addressOf, moveBytes } from '../os.js';

/** Fills `count` elements at `target` with the one at `source`, doubling each time. */
function repeat(target: Address, source: Address, size: number, count: number): void {
  moveBytes(target, source, size);
  for (let done = 1; done < count; done *= 2)
    moveBytes(target + done * size, target, Math.min(done, count - done) * size);
}

const WINDOW_BYTES = 64 * 1024;
let sharedWindow: Uint8Array | undefined;

/** Copies `count` elements that lie `step` apart. Close ones come through a window, as a call for each would be slow. */
function pick(target: Address, source: Address, size: number, step: number, count: number): void {
  const bytes = (sharedWindow ??= new Uint8Array(WINDOW_BYTES));
  const stride = step * size;
  const atOnce = stride <= 256 ? Math.floor(WINDOW_BYTES / stride) : 1;
  for (let done = 0; done < count; done += atOnce) {
    const taken = Math.min(atOnce, count - done);
    let from = source + done * stride;
    if (taken > 1) {
      moveBytes(addressOf(bytes), from, (taken - 1) * stride + size);
      for (let index = 1; index < taken; index++) {
        for (let byte = 0; byte < size; byte++) bytes[index * size + byte] = bytes[index * stride + byte]!;
      }
      from = addressOf(bytes);
    }
    moveBytes(target + done * size, from, taken * size);
  }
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
    else pick(target, source, size, step, run);
    done += run;
  }
}
