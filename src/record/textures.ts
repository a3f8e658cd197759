import type { TextureImporter } from '../backend/frame-encoder.js';
import { readTexture } from '../backend/gl.js';
import type { FrameFormat } from '../backend/utvideo.js';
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
      const refusal = this.importer.copy(texture, target.address);
      this.path ??= 'interop';
      if (refusal === undefined) return undefined;
      const advice = 'Make the OpenGL context on the card that records, and the texture with glTexStorage2D.';
      warnOnce(refusal, `A texture goes through the host, which is slower. ${refusal}. ${advice}`, this.engine.warned);
    }
    this.path = 'readback';
    if (this.engine.port.gpu) return this.copyThroughHost(texture, target);
    readTexture(texture, this.format, target.address);
    return undefined;
  }

  forget(texture: number): void {
    this.importer?.forget(texture);
  }

  forgetAll(): void {
    this.importer?.forgetAll();
  }

  private async copyThroughHost(texture: number, target: CopyEnd): Promise<void> {
    const bytes = 4 * this.format.width * this.format.height;
    using host = allocatePinnedArray(this.engine.port.pinned, [bytes], 'uint8', false);
    const source = hostEnd(host.data);
    readTexture(texture, this.format, source.address);
    await transfer({ target, source, bytes }, 'auto');
  }
}
