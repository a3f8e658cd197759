import { PinlaneError } from '../../core/errors.js';
import type { Address } from '../address.js';
import type { Backend, CompiledKernel, DeviceInfo } from '../backend.js';
import type { FftPlanner, FirPlanner } from '../fft.js';
import type { EncoderPlan } from '../frame-encoder.js';
import type { KernelPlanner, TransformPlanner } from '../kernels.js';
import type { MemoryImporter } from '../memory-importer.js';
import type { FrameFormat } from '../utvideo.js';
import { Card, describeCard } from './card.js';
import { loadDriver } from './driver.js';
import { cudaFirPlanner } from './fft/fir.js';
import { cudaFftPlanner } from './fft/planner.js';
import { cudaKernelPlanner } from './generated.js';
import { importMemory } from './ipc.js';
import { CudaLink } from './link.js';
import { CudaMemory } from './memory.js';
import { Stream } from './stream.js';
import { cudaTransformPlanner } from './transforms.js';
import { compileUserKernel } from './user-kernel.js';
import { planCudaEncoder } from './utvideo/encoder.js';

export class CudaBackend implements Backend {
  readonly kind = 'cuda';
  readonly info: DeviceInfo;
  readonly memory: CudaMemory;
  readonly compute: Stream;
  readonly link: CudaLink;
  readonly importer: MemoryImporter;
  readonly planFft: FftPlanner;
  readonly planFir: FirPlanner;
  readonly planKernel: KernelPlanner;
  readonly planTransform: TransformPlanner;
  private readonly streams: Stream[] = [];

  /** Takes over one hold on `card`. */
  constructor(readonly card: Card) {
    try {
      this.info = card.info;
      this.memory = new CudaMemory(card);
      this.compute = this.addStream();
      this.link = new CudaLink(card, this.memory, { upload: this.addStream(), download: this.addStream() });
      this.importer = { busId: card.busId, import: (file, bytes) => importMemory(card, file, bytes) };
      this.planFft = cudaFftPlanner(this.compute, this.link);
      this.planFir = cudaFirPlanner(this.compute);
      this.planKernel = cudaKernelPlanner(this.compute);
      this.planTransform = cudaTransformPlanner(this.compute);
    } catch (error) {
      this.releaseCard();
      throw error;
    }
  }

  private addStream(): Stream {
    const stream = this.card.measured(() => new Stream(this.card));
    this.streams.push(stream);
    return stream;
  }

  zero(address: Address, bytes: number): void {
    this.card.call('cuMemsetD8Async', address, 0, bytes, this.compute.handle);
  }

  copy(target: Address, source: Address, bytes: number): void {
    this.card.call('cuMemcpyDtoDAsync_v2', target, source, bytes, this.compute.handle);
  }

  planEncoder(format: FrameFormat): EncoderPlan {
    return planCudaEncoder(this.compute, format);
  }

  compileKernel(source: string, name: string): CompiledKernel {
    return compileUserKernel(this.compute, source, name);
  }

  private releaseCard(): void {
    for (const stream of this.streams) stream.destroy();
    this.card.release();
  }

  close(): void {
    this.link.destroy();
    this.releaseCard();
  }
}

export function openCudaBackend(ordinal: number): Backend {
  return new CudaBackend(Card.retain(ordinal));
}

/** Makes no context. Throws `NO_DEVICE` where there is no GPU. */
export function listCards(): DeviceInfo[] {
  const driver = loadDriver();
  const count = driver.read('cuDeviceGetCount');
  if (count === 0) throw new PinlaneError('NO_DEVICE', 'The NVIDIA driver sees no GPU; check CUDA_VISIBLE_DEVICES.');
  return Array.from({ length: count }, (_, ordinal) => describeCard(driver, ordinal));
}
