// The recorder's side of the shim's ring of frames.
import type { MemoryImporter } from '../../backend/cuda/ipc.js';
import { createSharedMemory } from '../../backend/shared-memory.js';
import type { Device } from '../../device/device.js';
import type { FrameSource } from '../source.js';
import type { Message } from './protocol.js';

export interface Ring {
  /** What the shim opens; empty for a ring on the GPU, which the shim owns. */
  readonly path: string;
  readonly frames: readonly FrameSource[];
  /** Call it when no frame is being read. */
  close(): void;
}

function frameBytes({ width, height }: Message): number {
  return 4 * width * height;
}

export function createSharedRing(request: Message): Ring {
  const bytes = frameBytes(request);
  const memory = createSharedMemory(request.slot * bytes);
  const frameAt = (slot: number): Uint8Array => memory.bytes.subarray(slot * bytes, (slot + 1) * bytes);
  const frames = Array.from({ length: request.slot }, (_, slot) => frameAt(slot));
  return { path: memory.path, frames, close: () => memory.close() };
}

export function importGpuRing(offer: Message, device: Device, importer: MemoryImporter): Ring {
  const bytes = frameBytes(offer);
  const memory = importer.import(offer.handle);
  try {
    using whole = device.wrap(memory.address, offer.slot * bytes, 'uint8', { name: "the program's frames" });
    const frames = Array.from({ length: offer.slot }, (_, slot) => whole.slice(slot * bytes, (slot + 1) * bytes));
    const close = (): void => {
      for (const frame of frames) frame.dispose();
      memory.close();
    };
    return { path: '', frames, close };
  } catch (error) {
    memory.close();
    throw error;
  }
}
