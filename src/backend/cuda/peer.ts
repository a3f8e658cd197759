import { randomBytes } from 'node:crypto';
import type { PeerStatus } from '../link.js';
import { addressOf } from '../os.js';
import type { Card } from './card.js';
import { STATUS } from './driver.js';
import { createStream } from './stream.js';

const PROBE_BYTES = 64 * 1024;

const findings = new WeakMap<Card, WeakMap<Card, PeerStatus>>();

function enableAccess(from: Card, to: Card): boolean {
  if (from === to) return true;
  if (!from.read('cuDeviceCanAccessPeer', from.handle, to.handle)) return false;
  const status = from.attempt('cuCtxEnablePeerAccess', to.context, 0);
  return status === STATUS.success || status === STATUS.peerAccessAlreadyEnabled;
}

/** Sends random bytes from one card to the other. Behind some IOMMUs that reports success and delivers zeros. */
function deliversBytes(target: Card, source: Card): boolean {
  const undo: (() => void)[] = [];
  const prepare = (card: Card): { address: number; stream: number } => {
    const address = card.read('cuMemAlloc_v2', PROBE_BYTES);
    undo.unshift(() => card.undo('cuMemFree_v2', address));
    const stream = createStream(card);
    undo.unshift(() => card.undo('cuStreamDestroy_v2', stream));
    return { address, stream };
  };
  const sent = randomBytes(PROBE_BYTES);
  const received = Buffer.alloc(PROBE_BYTES);
  try {
    const [from, to] = [prepare(source), prepare(target)];
    source.call('cuMemcpyHtoDAsync_v2', from.address, addressOf(sent), PROBE_BYTES, from.stream);
    source.call('cuStreamSynchronize', from.stream);
    target.call('cuMemcpyPeerAsync', to.address, target.context, from.address, source.context, PROBE_BYTES, to.stream);
    target.call('cuMemcpyDtoHAsync_v2', addressOf(received), to.address, PROBE_BYTES, to.stream);
    target.call('cuStreamSynchronize', to.stream);
  } finally {
    for (const step of undo) step();
  }
  return received.equals(sent);
}

/** Whether copies from `source` reach `target` directly. Each pair is probed once. */
export function probePeers(target: Card, source: Card): PeerStatus {
  const known = findings.get(target) ?? new WeakMap<Card, PeerStatus>();
  findings.set(target, known);
  let status = known.get(source);
  if (status === undefined) {
    if (!enableAccess(target, source) || !enableAccess(source, target)) status = 'none';
    else status = deliversBytes(target, source) ? 'works' : 'corrupt';
    known.set(source, status);
  }
  return status;
}
