import type { Address } from '../../address.js';
import { succeeded } from '../../fence.js';
import { MAX_ENCODINGS } from '../../frame-encoder.js';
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
  /** Where kernels can write the sizes themselves. A copy would queue behind the frames that are crossing the link. */
  private readonly mappedSizes: Address | undefined;
  private frames = 0;

  constructor(
    private readonly stream: Stream,
    private readonly format: FrameFormat,
    private readonly memory: EncoderMemory,
  ) {
    const { card } = stream;
    this.kernels = new Map(KERNELS.map((name) => [name, card.kernel('utvideo', `utvideo_${name}`)]));
    if (memory.sizesArePinned) this.mappedSizes = card.read('cuMemHostGetDevicePointer_v2', addressOf(memory.sizes), 0);
  }

  encode(picture: Picture, output: Address): Encoding {
    const { stream, format, mappedSizes } = this;
    const { scratch, sizes } = this.memory;
    const index = this.frames++ % MAX_ENCODINGS;
    const size = mappedSizes === undefined ? scratch + scratchLayout(format).sizeWord : mappedSizes + 4 * index;
    const fields = frameFields(format, picture, scratch, output, size);
    const fence = stream.submit([], () => {
      for (const { kernel, blocks } of frameLaunches(format, picture)) {
        stream.launch(this.kernels.get(kernel)!, blocks, THREADS, fields);
      }
      if (mappedSizes !== undefined) return;
      stream.card.call('cuMemcpyDtoHAsync_v2', addressOf(sizes) + 4 * index, size, 4, stream.handle);
    });
    return {
      bytes: succeeded(fence).then(() => sizes[index]!),
      peek: () => (fence.poll() && !fence.error ? sizes[index] : undefined),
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
