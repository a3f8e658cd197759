// Samples of 24 bits or fewer in four bytes. The format puts them at the top, and ALSA's arecord at the bottom.
import type { Encoding } from './encoding.js';

export interface Padded {
  /** The bits that a sample uses. */
  readonly bits: number;
  /** Where they are taken to lie until the samples show it. */
  readonly likelyAtBottom: boolean;
}

export type Evidence = 'top' | 'bottom' | 'either' | 'silence';

/** Where the whole, little-endian samples in `bytes` can lie. */
export function findEvidence(bytes: Uint8Array, { bits }: Padded): Evidence {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const spare = 32 - bits;
  let used = 0;
  for (let at = 0; at + 4 <= bytes.length; at += 4) {
    const word = view.getInt32(at, true);
    // Above a sample at the bottom are zeros, or copies of its sign.
    if (word >>> bits !== 0 && (word << spare) >> spare !== word) return 'top';
    used |= word;
  }
  if (used << bits !== 0) return 'bottom';
  return used === 0 ? 'silence' : 'either';
}

export function paddedEncoding(encoding: Encoding, padded: Padded, evidence: Evidence): Encoding {
  const atBottom = evidence === 'bottom' || (evidence !== 'top' && padded.likelyAtBottom);
  return atBottom ? { ...encoding, shift: 32 - padded.bits } : encoding;
}

export function isSettled(evidence: Evidence): boolean {
  return evidence === 'top' || evidence === 'bottom';
}
