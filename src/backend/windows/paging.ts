import type { Address } from '../address.js';
import type { Pages, Paging } from '../paging.js';
import { callWindows } from './calls.js';

const MEM = { commit: 0x1000, reserve: 0x2000, decommit: 0x4000, release: 0x8000 } as const;
const PAGE = { noAccess: 1, readWrite: 4, readable: 0xee, guard: 0x100 } as const;

function allocate(bytes: number, kind: number, protection: number): Pages | undefined {
  const address = callWindows('VirtualAlloc', 0, bytes, kind, protection);
  if (address === 0) return undefined;
  return { address, bytes, free: () => void callWindows('VirtualFree', address, 0, MEM.release) };
}

function readableBytes(address: Address): number {
  // A `MEMORY_BASIC_INFORMATION`.
  const region = Buffer.alloc(48);
  let end = address;
  while (callWindows('VirtualQuery', end, region, region.length) > 0) {
    const [state, protection] = [region.readUInt32LE(32), region.readUInt32LE(36)];
    if (state !== MEM.commit || !(protection & PAGE.readable) || protection & PAGE.guard) break;
    end = Number(region.readBigUInt64LE(0) + region.readBigUInt64LE(24));
  }
  return end - address;
}

/** It gives huge pages only to an account with a special privilege. A size of 0 would mean a whole reservation. */
export const windowsPaging: Paging = {
  allocate: (bytes) => allocate(bytes, MEM.reserve | MEM.commit, PAGE.readWrite),
  reserve: (bytes) => allocate(bytes, MEM.reserve, PAGE.noAccess),
  commit: (address, bytes) =>
    bytes === 0 || callWindows('VirtualAlloc', address, bytes, MEM.commit, PAGE.readWrite) !== 0,
  decommit(address, bytes) {
    if (bytes > 0) callWindows('VirtualFree', address, bytes, MEM.decommit);
  },
  readableBytes,
};
