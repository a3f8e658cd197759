import type { Address } from '../backend/address.js';
import type { TextureImporter } from '../backend/frame-encoder.js';
import { readTexture } from '../backend/gl.js';
import type { FrameFormat } from '../backend/utvideo.js';
import { traceClock, tracer, type TraceEvent } from '../core/trace.js';
import { warnOnce } from '../core/warning.js';
import type { Engine } from '../device/engine.js';
import { allocatePinnedArray } from '../device/host-memory.js';
import { hostEnd, type CopyEnd } from '../transfer/port.js';
import { transfer } from '../transfer/transfer.js';

/** `interop` keeps a texture's pixels on the GPU; `readback` takes them through the host. */
export type TexturePath = 'interop' | 'readback';

/** Brings textures into device memory by the best path that there is. */
export class Textures {
  /** Null before the first texture, and `readback` once any has been read back. */
  path: TexturePath | null = null;

  constructor(
    private readonly engine: Engine,
    private readonly format: FrameFormat,
    private readonly importer: TextureImporter | undefined,
  ) {}

  /** The caller may draw into the texture again on return. A promise means that `target` is not ready to encode yet. */
  copy(texture: number, target: CopyEnd): Promise<unknown> | undefined {
    if (this.importer) {
      const startedAt = traceClock();
      const queued = this.importer.copy(texture, target.address);
      this.path ??= 'interop';
      if (typeof queued !== 'string') {
        if (tracer) this.trace({ startedAt, policy: 'interop', stream: 'compute', timing: queued.timing });
        return undefined;
      }
      const advice = 'Make the OpenGL context on the card that records, and the texture with glTexStorage2D.';
      warnOnce(queued, `A texture goes through the host, which is slower. ${queued}. ${advice}`, this.engine.warned);
    }
    this.path = 'readback';
    if (this.engine.port.gpu) return this.copyThroughHost(texture, target);
    this.readBack(texture, target.address);
    return undefined;
  }

  forget(texture: number): void {
    this.importer?.forget(texture);
  }

  forgetAll(): void {
    this.importer?.forgetAll();
  }

  private get bytes(): number {
    return 4 * this.format.width * this.format.height;
  }

  private trace(event: Pick<TraceEvent, 'startedAt' | 'policy' | 'stream' | 'timing'>): void {
    this.engine.trace({ kind: 'copy', call: 'texture', bytes: this.bytes, ...event });
  }

  private readBack(texture: number, target: Address): void {
    const start = traceClock();
    readTexture(texture, this.format, target);
    const end = traceClock();
    if (tracer) this.trace({ startedAt: start, policy: 'readback', stream: 'OpenGL', timing: () => ({ start, end }) });
  }

  private async copyThroughHost(texture: number, target: CopyEnd): Promise<void> {
    const { bytes } = this;
    using host = allocatePinnedArray(this.engine.port.pinned, [bytes], 'uint8', false);
    const source = hostEnd(host.data);
    this.readBack(texture, source.address);
    await transfer({ target, source, bytes }, 'auto');
  }
}
