// Before version 7.3, a complex array is stored as all its real parts and then all its imaginary ones.
import { itemSize, partDType, type DType } from '../../core/dtype.js';
import { bytesOf, createHostArray } from '../../core/host-array.js';
import type { ValueReader, ValueWriter } from '../array-file.js';
import type { ByteSource } from '../byte-source.js';
import { BLOCK_NUMBERS, fillAs, readRun, type Run } from '../encoding.js';
import type { OpenFile } from '../open-file.js';

/** `findImaginary` is called after the real parts are read, since in a stream it lies behind them. */
export function splitReader(
  source: ByteSource,
  real: Run,
  findImaginary: () => Promise<Run>,
  dtype: DType,
): ValueReader {
  const partType = partDType(dtype);
  let imaginary: Promise<Run> | undefined;
  return {
    read: (first, into) =>
      fillAs(dtype, into, async (values) => {
        const count = values.length / 2;
        const block = createHostArray([Math.min(count, BLOCK_NUMBERS)], partType).data;
        for (const part of [0, 1]) {
          const run = part === 0 ? real : await (imaginary ??= findImaginary());
          for (let done = 0; done < count; done += BLOCK_NUMBERS) {
            const numbers = block.subarray(0, count - done);
            await readRun(source, run, first + done, partType, numbers);
            for (let i = 0, at = 2 * done + part; i < numbers.length; i++, at += 2) values[at] = numbers[i]!;
          }
        }
      }),
  };
}

/** `offsets` are those of the real and the imaginary parts. */
export function splitWriter(file: OpenFile, offsets: readonly number[], dtype: DType): ValueWriter {
  const size = itemSize(dtype);
  return {
    async write(first, bytes) {
      const count = bytes.length / size;
      const blockCount = Math.min(count, BLOCK_NUMBERS);
      const pairs = createHostArray([blockCount], dtype).data;
      const block = createHostArray([blockCount], partDType(dtype)).data;
      for (let done = 0; done < count; done += BLOCK_NUMBERS) {
        const numbers = block.subarray(0, count - done);
        // Copied first because the caller's bytes need not be aligned.
        bytesOf(pairs).set(bytes.subarray(done * size, (done + numbers.length) * size));
        for (const [part, offset] of offsets.entries()) {
          for (let i = 0; i < numbers.length; i++) numbers[i] = pairs[2 * i + part]!;
          await file.write(offset + ((first + done) * size) / 2, bytesOf(numbers));
        }
      }
    },
  };
}
