import type { Link } from '../backend/link.js';
import { KiB, MiB } from '../core/size.js';
import { CREW_SIZE } from './crew.js';
import type { SharedRing } from './job.js';
import type { HostBlock, PinnedPool } from './pinned-pool.js';
import type { StagingFacts } from './policy.js';

interface RingSize {
  readonly lanes: number;
  readonly chunkBytes: number;
}

/** Smaller chunks leave gaps on the link, and larger ones fall out of a core's cache. */
const FULL_RING: RingSize = { lanes: CREW_SIZE, chunkBytes: 2 * MiB };
const SMALLEST_CHUNK = 64 * KiB;

function bytesOfRing({ lanes, chunkBytes }: RingSize): number {
  return 2 * lanes * chunkBytes;
}

/** Half the size: smaller chunks first, because threads matter more. Undefined below the smallest ring. */
function smaller({ lanes, chunkBytes }: RingSize): RingSize | undefined {
  if (chunkBytes > SMALLEST_CHUNK) return { lanes, chunkBytes: chunkBytes / 2 };
  return lanes > 1 ? { lanes: Math.floor(lanes / 2), chunkBytes } : undefined;
}

function largestWithin(room: number): RingSize | undefined {
  let size: RingSize | undefined = FULL_RING;
  while (size && bytesOfRing(size) > room) size = smaller(size);
  return size;
}

function claims(lanes: number): Int32Array {
  return new Int32Array(new SharedArrayBuffer(4 * lanes));
}

/** A GPU's ring of pinned chunks, through which threads stage ordinary memory. It shrinks to what can be pinned. */
export class Staging {
  private ring: { shared: SharedRing; block: HostBlock } | undefined;
  /** Why the ring is smaller than it could be, or absent, and the pool's `releases` when that was found. */
  private limit: { reason: string; releases: number } | undefined;
  private users = 0;
  private readonly bareLanes: (SharedRing | undefined)[] = [];

  constructor(
    private readonly link: Link,
    private readonly pool: PinnedPool,
  ) {
    pool.dropRing = () => this.drop();
  }

  private get limitStillHolds(): boolean {
    return this.limit?.releases === this.pool.releases;
  }

  /** What a staged copy would get now, as far as can be known without pinning anything. */
  facts(): StagingFacts {
    if (this.ring || this.limitStillHolds) return { possible: this.ring !== undefined, limit: this.limit?.reason };
    const size = largestWithin(this.pool.room);
    return { possible: size !== undefined, limit: size === FULL_RING ? undefined : this.pool.describeBudget() };
  }

  /** Pins the largest ring that the budget, the driver and the OS allow, unless that is done. */
  prepare(): void {
    if (this.limitStillHolds || (this.ring && (!this.limit || this.users > 0))) return;
    this.drop();
    let size = largestWithin(this.pool.room);
    let reason = size === FULL_RING ? undefined : this.pool.describeBudget();
    for (; size; size = smaller(size)) {
      const lanes = Array.from({ length: size.lanes }, (_, index) => this.link.lane(index + 2));
      const block = this.pool.allocatePinned(bytesOfRing(size));
      if (typeof block !== 'string') {
        const shared = { address: block.address, chunkBytes: size.chunkBytes, lanes, claimed: claims(size.lanes) };
        this.ring = { shared, block };
        break;
      }
      reason = block;
    }
    this.limit = reason === undefined ? undefined : { reason, releases: this.pool.releases };
  }

  /** The prepared ring, which stays until as many calls of `release`. */
  acquire(): SharedRing {
    this.users++;
    return this.ring!.shared;
  }

  release(): void {
    this.users--;
  }

  /** A lane without chunks, for copies that the driver stages itself. The calling thread never waits for a worker's. */
  bareLane(user: 'caller' | 'worker'): SharedRing {
    const index = user === 'caller' ? 0 : 1;
    return (this.bareLanes[index] ??= {
      address: 0,
      chunkBytes: 0,
      lanes: [this.link.lane(index)],
      claimed: claims(1),
    });
  }

  /** Unpins the ring, unless a copy needs it. */
  drop(): void {
    if (this.users > 0) return;
    if (this.ring) this.pool.discard(this.ring.block);
    this.ring = undefined;
    this.limit = undefined;
  }
}
