import type { HostFacts } from '../../backend/host-facts.js';
import type { PeerStatus } from '../../backend/link.js';
import type { CardFacts, CardProcess, LibraryFacts, NvidiaLibrary } from '../../backend/survey.js';

/** The outcome of a search for the most memory that can be pinned. */
export interface PinCap {
  /** What was pinned at once. */
  bytes: number;
  /** Where the search would have stopped. */
  bound: number;
  /** Why no more could be pinned; null when the search stopped first. */
  refusal: string | null;
}

export interface GpuFacts extends CardFacts {
  id: string;
  name: string;
  total: number;
  free: number;
  /** What a program pays to use the card. */
  context: { bytes: number; seconds: number };
  /** Bytes a second from pinned memory, in a short test; null where none could be pinned. */
  uploadRate: number | null;
  /** Whether copies from each other GPU arrive here directly. */
  peers: Record<string, PeerStatus>;
  /** Null without NVML. */
  processes: CardProcess[] | null;
}

/** A little work of one kind, whose right result is known. */
export interface ResultCheck {
  device: string;
  /** `copies`, `transforms`, `files`, `recording`, or on a GPU `watching`. */
  work: string;
  /** What was wrong; null when nothing was. */
  fault: string | null;
}

export interface MachineFacts {
  host: HostFacts;
  /** The CUDA version of the driver, such as 12040 for 12.4. */
  driverVersion: number | null;
  libraries: Record<NvidiaLibrary, LibraryFacts>;
  gpus: GpuFacts[];
  /** Why there is no GPU, or why one of them could not be examined. */
  failures: string[];
  /** Null unless it was asked for and there is a GPU. */
  pinCap: PinCap | null;
  /** Empty unless they were asked for. */
  checks: ResultCheck[];
}
