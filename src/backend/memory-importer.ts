// Device memory that another process owns.
import type { Address } from './address.js';

export interface ImportedMemory {
  readonly address: Address;
  /** Call it when no queued work uses the memory. Until then it stays, even if its owner ends. */
  close(): void;
}

export interface MemoryImporter {
  /** Names the card to a process that may number its cards otherwise. */
  readonly busId: string;
  /** `file` is a descriptor, or on Windows a handle, of an exported allocation of `bytes`. It stays the caller's. */
  import(file: number, bytes: number): ImportedMemory;
}
