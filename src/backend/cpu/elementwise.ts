import { itemSize } from '../../core/dtype.js';
import { typedView } from '../../core/host-array.js';
import { isArrayOperand, type ElementwiseJob } from '../elementwise.js';
import { addressOf, moveBytes } from '../os.js';
import { gather } from './gather.js';
import { lanesFor, TILE_ELEMENTS } from './lanes.js';

let tileBuffer: ArrayBuffer | undefined;

/** Arrays lie outside V8's heap and may be larger than a typed array, so their values pass through a small tile. */
export function runCpuElementwise(job: ElementwiseJob): void {
  const { operation, target, operands } = job;
  const buffer = (tileBuffer ??= new ArrayBuffer(TILE_ELEMENTS * itemSize('complex128')));
  const tile = addressOf(new Uint8Array(buffer));
  const lanes = lanesFor(job.compute);
  const targetSize = itemSize(target.dtype);
  const end = job.first + job.count;
  for (let first = job.first; first < end; first += TILE_ELEMENTS) {
    const count = Math.min(TILE_ELEMENTS, end - first);
    operands.forEach((operand, register) => {
      if (isArrayOperand(operand)) {
        gather(tile, job, operand, first, count);
        lanes.load(register, typedView(operand.dtype, buffer, 0, count * itemSize(operand.dtype)), operand.dtype);
      } else {
        lanes.fill(register, operand);
      }
    });
    lanes.apply(operation, count);
    lanes.store(typedView(target.dtype, buffer, 0, count * targetSize), target.dtype);
    moveBytes(target.address + first * targetSize, tile, count * targetSize);
  }
}
