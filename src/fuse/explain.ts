import type { DType } from '../core/dtype.js';
import type { Step } from '../device/terms/schedule.js';
import { nodesOf, termsOf } from '../device/terms/term.js';

/** One sweep over memory. A transform along one axis counts as one, though a long one takes more. */
export interface FusedPass {
  kind: 'elementwise' | 'copy' | 'reduction' | 'scan' | 'transform';
  /** What it computes, each name once. */
  operations: string[];
  /** The arrays that it makes. One that is not a result of the call is freed after its last use. */
  results: { shape: number[]; dtype: DType }[];
}

const KINDS = {
  map: 'elementwise',
  pieces: 'copy',
  reduce: 'reduction',
  scan: 'scan',
  transform: 'transform',
} as const;

export function describeStep({ sources, makes }: Step): FusedPass {
  const names = sources.flatMap((source) => {
    if (source.kind === 'transform') return [source.transform.call];
    const computed = [...nodesOf(termsOf(source))].reverse().flatMap((node) => {
      if (node.kind === 'cast') return node.dtype === node.operands[0]!.dtype ? [] : ['astype'];
      if (node.kind === 'gather') return ['take'];
      return node.kind === 'operation' ? [node.name] : [];
    });
    if (source.kind === 'reduce') return [...computed, source.reduction];
    return source.kind === 'scan' ? [...computed, 'cumsum'] : computed;
  });
  const kind = KINDS[(sources.find((source) => source.kind === 'transform') ?? sources[0]!).kind];
  return {
    kind: kind === 'elementwise' && names.length === 0 ? 'copy' : kind,
    operations: [...new Set(names)],
    results: makes.map(({ shape, dtype }) => ({ shape: [...shape], dtype })),
  };
}
