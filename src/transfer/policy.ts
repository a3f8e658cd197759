// Which path a copy takes and why. Everything here is a pure function of the facts that it is given.
import type { Direction, PeerStatus } from '../backend/link.js';
import { invalidArgument } from '../core/errors.js';
import { KiB } from '../core/size.js';

export const POLICIES = ['auto', 'engine', 'staged', 'kernel', 'peer', 'host'] as const;

/** How to copy. `auto` chooses one of the others. */
export type Policy = (typeof POLICIES)[number];

/** The path that a copy takes, and why. */
export interface Route {
  policy: Exclude<Policy, 'auto'>;
  reason: string;
}

/** The pinned chunks that a staged copy would get. */
export interface StagingFacts {
  readonly possible: boolean;
  /** Why there are none, or fewer than there could be. */
  readonly limit: string | undefined;
}

export interface HostAndGpuFacts {
  readonly between: 'host and GPU';
  readonly direction: Direction;
  readonly bytes: number;
  readonly pinned: 'wholly' | 'partly' | 'not';
  readonly resizable: boolean;
  readonly gpuAddressesOrdinaryMemory: boolean;
  readonly staging: StagingFacts;
}

export type CopyFacts =
  | HostAndGpuFacts
  | { readonly between: 'host and host' }
  | { readonly between: 'one device' }
  | { readonly between: 'two devices'; readonly sameCard: boolean; readonly peer: PeerStatus };

/** Below these sizes the driver's own staging is as fast as waking our threads. */
export const STAGING_PAYS_FROM: Readonly<Record<Direction, number>> = { upload: 3072 * KiB, download: 1536 * KiB };

type Choice = Route['policy'];

/** The automatic route, and for each policy either nothing, where it is valid, or why it is not. */
interface Options {
  readonly automatic: Route;
  readonly refusal: (policy: Choice) => string | undefined;
  readonly remarks?: Partial<Record<Choice, string | undefined>>;
}

function automaticHostRoute({ direction, bytes, pinned, staging }: HostAndGpuFacts): Route {
  if (pinned === 'wholly') return { policy: 'engine', reason: 'the host memory is pinned' };
  const memory = pinned === 'partly' ? 'partly pinned memory' : 'ordinary memory';
  if (bytes < STAGING_PAYS_FROM[direction])
    return { policy: 'engine', reason: `${memory}, too small for staging to pay` };
  if (!staging.possible) return { policy: 'engine', reason: `${memory} with no pinned chunks: ${staging.limit!}` };
  const smaller = staging.limit ? `, in a smaller ring: ${staging.limit}` : '';
  return { policy: 'staged', reason: `${memory} is faster through pinned chunks${smaller}` };
}

function hostAndGpu(facts: HostAndGpuFacts): Options {
  function refusal(policy: Choice): string | undefined {
    if (policy === 'peer') return 'it joins two GPUs, and one side here is host memory';
    if (policy === 'host') return 'it is a plain memory copy, and one side here is on a GPU';
    if (policy !== 'kernel') return undefined;
    if (facts.resizable) return 'a resizable buffer could shrink under the kernel';
    if (facts.pinned === 'wholly' || facts.gpuAddressesOrdinaryMemory) return undefined;
    return 'this GPU cannot address ordinary host memory (pin it, or use allocHost)';
  }
  const { limit } = facts.staging;
  return { automatic: automaticHostRoute(facts), refusal, remarks: { staged: limit && `in a smaller ring: ${limit}` } };
}

const NO_PEER: Readonly<Record<Exclude<PeerStatus, 'works'>, string>> = {
  none: 'the two GPUs have no peer access',
  corrupt: 'peer access is reported, but a probe of it delivered wrong bytes',
};

function twoDevices(sameCard: boolean, peer: PeerStatus): Options {
  const reason = sameCard ? 'both devices are on one card' : 'a probe showed that peer access works';
  function refusal(policy: Choice): string | undefined {
    if (policy === 'staged') return undefined;
    if (policy === 'peer') return peer === 'works' ? undefined : NO_PEER[peer];
    return policy === 'engine' && sameCard ? undefined : 'the arrays are on two devices';
  }
  if (peer === 'works') return { automatic: { policy: 'peer', reason }, refusal };
  return { automatic: { policy: 'staged', reason: `through the host, because ${NO_PEER[peer]}` }, refusal };
}

function optionsFor(facts: CopyFacts): Options {
  switch (facts.between) {
    case 'host and GPU':
      return hostAndGpu(facts);
    case 'two devices':
      return twoDevices(facts.sameCard, facts.peer);
    case 'one device':
      return {
        automatic: { policy: 'engine', reason: 'both arrays are on one GPU' },
        refusal: (policy) => (policy === 'engine' || policy === 'kernel' ? undefined : 'both arrays are on one GPU'),
      };
    case 'host and host':
      return {
        automatic: { policy: 'host', reason: 'both sides are in host memory' },
        refusal: (policy) => (policy === 'host' ? undefined : 'it needs a GPU, and both sides are in host memory'),
      };
  }
}

/** Throws `INVALID_ARGUMENT`, with the reason, for a policy that cannot serve this memory. */
export function chooseRoute(facts: CopyFacts, policy: Policy): Route {
  const { automatic, refusal, remarks } = optionsFor(facts);
  if (policy === 'auto') return automatic;
  const refused = refusal(policy);
  if (refused) {
    throw invalidArgument(`The policy '${policy}' is refused: ${refused}. Use '${automatic.policy}' or 'auto'.`);
  }
  if (policy === 'staged' && facts.between === 'host and GPU' && !facts.staging.possible) {
    return {
      policy: 'engine',
      reason: `staging was asked for, but there are no pinned chunks: ${facts.staging.limit!}`,
    };
  }
  const remark = remarks?.[policy];
  return { policy, reason: remark ? `asked for, ${remark}` : 'asked for' };
}
