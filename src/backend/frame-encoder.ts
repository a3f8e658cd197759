import type { Summed } from '../core/crc32.js';
import type { Timing } from '../core/trace.js';
import type { Address } from './address.js';
import type { Fence } from './fence.js';
import type { Picture } from './utvideo.js';

/** The most frames that may be on their way through an encoder. */
export const MAX_ENCODINGS = 1024;

/** What a device says of each: its size and its CRC-32, a word each. */
export const RESULT_BYTES = 8;

/** A frame on its way through an encoder. */
export interface Encoding {
  /** The frame's size and CRC-32. It settles when the encoder no longer touches the picture or the output. */
  readonly done: Promise<Summed>;
  /** The size without the event loop, where the device can tell; undefined until then. */
  peek?(): number | undefined;
  /** When it ran, while the process is being profiled. */
  readonly timing: Timing | undefined;
}

export interface FrameEncoder {
  /** Both lie in device memory, where no queued work but a texture's copy may use them. */
  encode(picture: Picture, output: Address): Encoding;
  /** Called once, when every encoding has settled. */
  close(): Promise<void>;
}

export interface EncoderMemory {
  /** `scratchBytes` of device memory. */
  readonly scratch: Address;
  /** Host memory for `MAX_ENCODINGS` results. */
  readonly results: Uint32Array;
  readonly resultsArePinned: boolean;
}

/** Copies OpenGL textures within the GPU. Every call needs the textures' context to be current. */
export interface TextureImporter {
  /** Queues a copy of the rows, bottom row first; or gives the reason why the GPU cannot share this texture. */
  copy(texture: number, target: Address): Fence | string;
  forget(texture: number): void;
  forgetAll(): void;
}

/** How a device encodes Ut Video frames of one size. Making a plan takes nothing from the device. */
export interface EncoderPlan {
  readonly scratchBytes: number;
  /** Whether the output may be written over the picture. */
  readonly inPlace: boolean;
  /** Resolves when the first frame will be as quick as any other. */
  start(memory: EncoderMemory): Promise<FrameEncoder>;
  /** Undefined where textures can only be read back through the host. */
  readonly textures: TextureImporter | undefined;
}
