// What an operating system's own calls add to the C heap.
import { MiB } from '../core/size.js';
import type { Address } from './address.js';

export const HUGE_PAGE_BYTES = 2 * MiB;

/** Zeroed, page-aligned memory outside V8's heap. */
export interface Pages {
  readonly address: Address;
  readonly bytes: number;
  free(): void;
}

/** Addresses that get memory behind them piece by piece. */
export interface AddressSpace {
  reserve(bytes: number): Pages | undefined;
  commit(address: Address, bytes: number): boolean;
  decommit(address: Address, bytes: number): void;
}

/** `os.ts` says what each is for. Only Linux takes the hints. */
export interface Paging extends AddressSpace {
  allocate(bytes: number): Pages | undefined;
  readableBytes(address: Address): number | undefined;
  pageBytes?(): number;
  preferHugePages?(address: Address, bytes: number): void;
  refuseHugePages?(address: Address, bytes: number): void;
  populate?(address: Address, bytes: number): void;
}
