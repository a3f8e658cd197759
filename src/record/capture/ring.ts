// The recorder's side of the shim's ring of frames.
import type { ImportedMemory, MemoryImporter } from '../../backend/memory-importer.js';
import { createSharedMemory } from '../../backend/shared-memory.js';
import { copy } from '../../device/copy.js';
import type { DeviceArray } from '../../device/device-array.js';
import type { Device } from '../../device/device.js';
import type { Picture } from './canvas.js';
import { STAMPS, type Message } from './protocol.js';

export interface Ring {
  /** What the shim opens; empty for a ring on the GPU, which the shim owns. */
  readonly path: string;
  readonly frames: readonly Picture[];
  /** Whether all of the frame that a message announces is in its slot yet. */
  holds(frame: Message): Promise<boolean>;
  /** Call it when no frame is being read. */
  close(): void;
}

function frameBytes({ width, height }: Message): number {
  return 4 * width * height;
}

function pictureOf({ width, height }: Message, pixels: Picture['pixels']): Picture {
  return { width, height, pixels };
}

export function createSharedRing(request: Message): Ring {
  const bytes = frameBytes(request);
  const memory = createSharedMemory(request.slot * bytes);
  const frameAt = (slot: number): Uint8Array => memory.bytes.subarray(slot * bytes, (slot + 1) * bytes);
  const frames = Array.from({ length: request.slot }, (_, slot) => pictureOf(request, frameAt(slot)));
  return { path: memory.path, frames, holds: () => Promise.resolve(true), close: () => memory.close() };
}

export async function importGpuRing(
  offer: Message,
  file: number,
  device: Device,
  importer: MemoryImporter,
): Promise<Ring> {
  const [bytes, slots] = [frameBytes(offer), offer.slot];
  const arrays: DeviceArray[] = [];
  let memory: ImportedMemory | undefined;
  function close(): void {
    for (const array of arrays) array.dispose();
    memory?.close();
  }
  try {
    memory = importer.import(file, offer.bytes);
    const tailBytes = 4 * (STAMPS + slots);
    using whole = device.wrap(memory.address, slots * bytes + tailBytes, 'uint8', { name: "the program's frames" });
    function part(start: number, length: number): DeviceArray {
      const array = whole.slice(start, start + length);
      arrays.push(array);
      return array;
    }
    const frames = Array.from({ length: slots }, (_, slot) => pictureOf(offer, part(slot * bytes, bytes)));
    // The `ring_tail` of native/shim/protocol.h.
    const numbers = Uint32Array.from({ length: STAMPS + slots }, (_, index) => (index < STAMPS ? index : 0));
    await copy(part(slots * bytes, tailBytes), new Uint8Array(numbers.buffer));
    const [stamps, seen] = [part(slots * bytes + 4 * STAMPS, 4 * slots), new Uint32Array(slots)];
    async function holds({ slot, stamp }: Message): Promise<boolean> {
      if (seen[slot] !== stamp) await copy(new Uint8Array(seen.buffer), stamps);
      return seen[slot] === stamp;
    }
    return { path: '', frames, holds, close };
  } catch (error) {
    close();
    throw error;
  }
}
