// Looks at the two sides of a copy, and turns them into the facts that the policy is chosen from.
import type { Direction } from '../backend/link.js';
import { invalidArgument } from '../core/errors.js';
import { isResizable } from './pins.js';
import { chooseRoute, type CopyFacts, type Policy, type Route } from './policy.js';
import type { CopyEnd, Port } from './port.js';
import { heldRegions, lockedRegions } from './regions.js';

export interface Copy {
  readonly target: CopyEnd;
  readonly source: CopyEnd;
  readonly bytes: number;
}

export interface Crossing {
  readonly direction: Direction;
  readonly gpu: NonNullable<Port['gpu']>;
  readonly host: CopyEnd;
}

/** The GPU and the host side of a copy that has one of each. */
export function crossingOf({ target, source }: Copy): Crossing | undefined {
  const [into, from] = [target.port?.gpu, source.port?.gpu];
  if (into && !from) return { direction: 'upload', gpu: into, host: source };
  return from && !into ? { direction: 'download', gpu: from, host: target } : undefined;
}

function factsOf(copy: Copy): CopyFacts {
  const crossing = crossingOf(copy);
  if (crossing) {
    const { direction, gpu, host } = crossing;
    const segments = lockedRegions.split(host.address, copy.bytes);
    const locked = segments.filter(({ region }) => region).length;
    return {
      between: 'host and GPU',
      direction,
      bytes: copy.bytes,
      pinned: locked === 0 ? 'not' : locked === segments.length ? 'wholly' : 'partly',
      resizable: host.data !== undefined && isResizable(host.data.buffer),
      gpuAddressesOrdinaryMemory: gpu.link.addressesOrdinaryMemory,
      staging: gpu.staging.facts(),
    };
  }
  const [into, from] = [copy.target.port?.gpu?.link, copy.source.port?.gpu?.link];
  if (!into || !from) return { between: 'host and host' };
  if (into === from) return { between: 'one device' };
  return { between: 'two devices', sameCard: into.card === from.card, peer: into.peerStatus(from) };
}

function checkSides({ target, source, bytes }: Copy): void {
  const cardOf = (end: CopyEnd): object | undefined => end.port?.gpu?.link.card;
  const distance = Math.abs(target.address - source.address);
  if (cardOf(target) === cardOf(source) && distance > 0 && distance < bytes) {
    throw invalidArgument('The two sides of this copy overlap. Copy through a third array.');
  }
  if (target.port || !source.port) return;
  const regions = [lockedRegions, heldRegions].flatMap((map) => map.split(target.address, bytes));
  if (regions.some(({ region }) => region?.writeCombined)) {
    throw invalidArgument(
      'Write-combined memory is for uploads only, because the CPU reads it very slowly. ' +
        'Download into an allocHost array without writeCombined.',
    );
  }
}

/** The route that a copy would take now. Nothing is pinned or copied for it. */
export function routeOf(copy: Copy, policy: Policy): Route {
  checkSides(copy);
  return chooseRoute(factsOf(copy), policy);
}
