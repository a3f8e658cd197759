import type { Address } from '../address.js';
import type { Fence } from '../fence.js';
import type { TextureImporter } from '../frame-encoder.js';
import { GL, hasGlContext } from '../gl.js';
import type { FrameFormat } from '../utvideo.js';
import { STATUS } from './driver.js';
import { bindStatusFunctions, type StatusFunction } from './libraries.js';
import type { Stream } from './stream.js';

const SIGNATURES = {
  cuGraphicsGLRegisterImage: 'void *, uint, uint, uint',
  cuGraphicsUnregisterResource: 'uintptr_t',
  cuGraphicsMapResources: 'uint, void *, uintptr_t',
  cuGraphicsUnmapResources: 'uint, void *, uintptr_t',
  cuGraphicsSubResourceGetMappedArray: 'void *, uintptr_t, uint, uint',
  cuMemcpy2DAsync_v2: 'void *, uintptr_t',
} as const;

const REGISTER_READ_ONLY = 1;
const MemoryType = { device: 2, array: 3 } as const;
const CopyField = { sourceArray: 5, targetAddress: 11 } as const;

/** A `CUDA_MEMCPY2D` of a whole array into rows with no padding, less both places. Every field takes eight bytes. */
function arrayToRows({ width, height }: FrameFormat): BigUint64Array {
  const from = [0, 0, MemoryType.array, 0, 0, 0, 0];
  const to = [0, 0, MemoryType.device, 0, 0, 0, 4 * width];
  return BigUint64Array.from([...from, ...to, 4 * width, height], (field) => BigInt(field));
}

/** OpenGL interop. Registering is slow, so a texture stays registered until it is forgotten. */
export class CudaTextures implements TextureImporter {
  private readonly calls: Record<keyof typeof SIGNATURES, StatusFunction>;
  /** For each texture its resource, or why it has none. */
  private readonly resources = new Map<number, BigUint64Array | string>();
  private readonly rowCopy: BigUint64Array;
  private readonly mappedArray = new BigUint64Array(1);
  private lastCopy: Fence | undefined;

  constructor(
    private readonly stream: Stream,
    format: FrameFormat,
  ) {
    this.rowCopy = arrayToRows(format);
    this.calls = bindStatusFunctions(stream.card.driver.library, SIGNATURES);
  }

  copy(texture: number, target: Address): Fence | string {
    const resource = this.resources.get(texture) ?? this.register(texture);
    this.resources.set(texture, resource);
    if (typeof resource === 'string') return resource;
    const { rowCopy, mappedArray } = this;
    const { handle } = this.stream;
    // Mapping puts the copy after the caller's drawing, and unmapping puts later drawing after the copy.
    this.lastCopy = this.stream.submit([], () => {
      this.call('cuGraphicsMapResources', 1, resource, handle);
      try {
        this.call('cuGraphicsSubResourceGetMappedArray', mappedArray, resource[0], 0, 0);
        rowCopy[CopyField.sourceArray] = mappedArray[0]!;
        rowCopy[CopyField.targetAddress] = BigInt(target);
        this.call('cuMemcpy2DAsync_v2', rowCopy, handle);
      } finally {
        this.call('cuGraphicsUnmapResources', 1, resource, handle);
      }
    });
    return this.lastCopy;
  }

  /** With no GL context the driver cannot let go of a texture; it does so when the CUDA context ends. */
  forget(texture: number): void {
    const resource = this.resources.get(texture);
    this.resources.delete(texture);
    if (typeof resource !== 'object' || !hasGlContext()) return;
    this.lastCopy?.wait();
    const { driver, context } = this.stream.card;
    driver.raw.cuCtxSetCurrent(context);
    this.calls.cuGraphicsUnregisterResource(resource[0]);
  }

  forgetAll(): void {
    for (const texture of this.resources.keys()) this.forget(texture);
  }

  private register(texture: number): BigUint64Array | string {
    const { card } = this.stream;
    const resource = new BigUint64Array(1);
    card.enter();
    const status = this.calls.cuGraphicsGLRegisterImage(resource, texture, GL.TEXTURE_2D, REGISTER_READ_ONLY);
    if (status === STATUS.success) return resource;
    const error = card.error('cuGraphicsGLRegisterImage', status);
    if (error.code !== 'DRIVER') throw error;
    return `CUDA cannot share this texture: ${card.driver.statusName(status)}`;
  }

  private call(name: keyof typeof SIGNATURES, ...args: unknown[]): void {
    const { card } = this.stream;
    card.enter();
    const status = this.calls[name](...args);
    if (status !== STATUS.success) throw card.error(name, status);
  }
}
