import type { Address } from '../backend/address.js';

/** Whole pages of host memory that were pinned by one call. */
export interface Region {
  readonly address: Address;
  readonly bytes: number;
  readonly writeCombined: boolean;
}

/** A stretch that lies in one region, or in none. One driver copy cannot span two of these. */
export interface Segment {
  readonly address: Address;
  readonly bytes: number;
  readonly region: Region | undefined;
}

/** Regions that do not overlap, in order of address. */
export class RegionMap {
  private readonly regions: Region[] = [];

  /** The position of the first region that ends after `address`. */
  private firstAfter(address: Address): number {
    let [low, high] = [0, this.regions.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      const region = this.regions[middle]!;
      if (region.address + region.bytes > address) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  add(region: Region): void {
    this.regions.splice(this.firstAfter(region.address), 0, region);
  }

  delete(region: Region): void {
    this.regions.splice(this.firstAfter(region.address), 1);
  }

  /** Cuts a range at the edges of regions. */
  split(address: Address, bytes: number): Segment[] {
    const segments: Segment[] = [];
    const end = address + bytes;
    for (let index = this.firstAfter(address); address < end;) {
      const next = this.regions[index];
      const region = next && next.address <= address ? next : undefined;
      const edge = Math.min(end, region ? region.address + region.bytes : (next?.address ?? end));
      segments.push({ address, bytes: edge - address, region });
      if (region) index++;
      address = edge;
    }
    return segments;
  }
}

/** Page-locked for every GPU of the process. */
export const lockedRegions = new RegionMap();
/** Held for CPU devices, which lock nothing. */
export const heldRegions = new RegionMap();
