// What each system provides for sharing memory with another process.
import type { Address } from './address.js';

export interface SharedPages {
  /** What the other process opens. */
  readonly path: string;
  readonly address: Address;
  close(): void;
}

/** A file descriptor, or on Windows a handle. Disposing closes it. */
export interface ReceivedHandle extends Disposable {
  readonly handle: number;
}

/** The way by which another process passes us handles. */
export interface Mailbox extends Disposable {
  /** The handle that the sender has just announced with `note`. */
  take(note: string): ReceivedHandle | undefined;
}
