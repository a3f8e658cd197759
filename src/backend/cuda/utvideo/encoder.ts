import type { Address } from '../../address.js';
import { succeeded } from '../../fence.js';
import { MAX_ENCODINGS, RESULT_BYTES } from '../../frame-encoder.js';
import type { EncoderMemory, EncoderPlan, Encoding, FrameEncoder } from '../../frame-encoder.js';
import { addressOf } from '../../os.js';
import type { FrameFormat, Picture } from '../../utvideo.js';
import type { ShippedKernel } from '../card.js';
import { CudaTextures } from '../gl-textures.js';
import type { Stream } from '../stream.js';
import { frameFields, frameLaunches, KERNELS, scratchLayout, THREADS } from './launches.js';

/** Frames take turns on one stream, so one scratch area serves them all. */
class CudaEncoder implements FrameEncoder {
  private readonly kernels: ReadonlyMap<string, ShippedKernel>;
  /** Where kernels can write the results themselves. A copy would queue behind the frames that are crossing the link. */
  private readonly mappedResults: Address | undefined;
  private frames = 0;

  constructor(
    private readonly stream: Stream,
    private readonly format: FrameFormat,
    private readonly memory: EncoderMemory,
  ) {
    const { card } = stream;
    this.kernels = new Map(KERNELS.map((name) => [name, card.kernel('utvideo', `utvideo_${name}`)]));
    if (memory.resultsArePinned)
      this.mappedResults = card.read('cuMemHostGetDevicePointer_v2', addressOf(memory.results), 0);
  }

  encode(picture: Picture, output: Address): Encoding {
    const { stream, format, mappedResults } = this;
    const { scratch, results } = this.memory;
    const index = this.frames++ % MAX_ENCODINGS;
    const result =
      mappedResults === undefined ? scratch + scratchLayout(format).result : mappedResults + RESULT_BYTES * index;
    const fields = frameFields(format, picture, scratch, output, result);
    const fence = stream.submit([], () => {
      for (const { kernel, blocks } of frameLaunches(format, picture)) {
        stream.launch(this.kernels.get(kernel)!, blocks, THREADS, fields);
      }
      if (mappedResults !== undefined) return;
      stream.card.call(
        'cuMemcpyDtoHAsync_v2',
        addressOf(results) + RESULT_BYTES * index,
        result,
        RESULT_BYTES,
        stream.handle,
      );
    });
    return {
      done: succeeded(fence).then(() => ({ bytes: results[2 * index]!, crc: results[2 * index + 1]! })),
      peek: () => (fence.poll() && !fence.error ? results[2 * index] : undefined),
      timing: fence.timing,
    };
  }

  close(): Promise<void> {
    return Promise.resolve();
  }
}

export function planCudaEncoder(stream: Stream, format: FrameFormat): EncoderPlan {
  const scratchBytes = scratchLayout(format).bytes;
  return {
    scratchBytes,
    // The first kernel is the only one that reads the picture.
    inPlace: true,
    textures: new CudaTextures(stream, format),
    async start(memory) {
      const encoder = new CudaEncoder(stream, format, memory);
      const zero = (): void => stream.card.call('cuMemsetD8Async', memory.scratch, 0, scratchBytes, stream.handle);
      await succeeded(stream.submit([], zero));
      return encoder;
    },
  };
}
