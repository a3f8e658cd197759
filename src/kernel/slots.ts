// What a description reads and writes, and a name for its structure.
import type { DType } from '../core/dtype.js';
import type { Expression, KernelDescription, TransformKernel } from './description.js';

/** Slots are dense. An input is either read or gathered, never both. */
export interface Slots {
  readonly inputs: { readonly dtype: DType; readonly gathered: boolean }[];
  readonly scalars: DType[];
  readonly counters: number;
  readonly targets: DType[];
}

function childrenOf(node: Expression): readonly Expression[] {
  if (node.kind === 'operation') return node.operands;
  if (node.kind === 'cast') return [node.of];
  return node.kind === 'gather' ? [node.offset] : [];
}

/** Each node once, after those that it reads. A traced loop can be deeper than the call stack, so this does not recurse. */
export function nodesOf(roots: readonly Expression[]): Expression[] {
  const done = new Set<Expression>();
  const pending = roots.toReversed();
  while (pending.length > 0) {
    const missing = childrenOf(pending.at(-1)!).find((child) => !done.has(child));
    if (missing) pending.push(missing);
    else done.add(pending.pop()!);
  }
  return [...done];
}

function writtenBy(description: KernelDescription | TransformKernel): readonly Expression[] {
  if (description.kind === 'map') return description.results;
  if (description.kind === 'transform') return [description.finish ?? description.store];
  return [description.kind === 'scan' ? description.value : description.finish];
}

function rootsOf(description: KernelDescription | TransformKernel): readonly Expression[] {
  if (description.kind === 'transform') {
    const { load, scale, store, finish } = description;
    return [load, scale, store, finish].filter((root) => root !== undefined);
  }
  if (description.kind !== 'reduce') return writtenBy(description);
  const { value, place, finish } = description;
  return place ? [value, place, finish] : [value, finish];
}

export function slotsOf(description: KernelDescription | TransformKernel): Slots {
  const inputs: Slots['inputs'] = [];
  const scalars: DType[] = [];
  let counters = 0;
  for (const node of nodesOf(rootsOf(description))) {
    const { kind, dtype } = node;
    if (kind === 'input' || kind === 'gather') inputs[node.slot] = { dtype, gathered: kind === 'gather' };
    else if (kind === 'scalar') scalars[node.slot] = dtype;
    else if (kind === 'counter') counters = Math.max(counters, node.slot + 1);
  }
  return { inputs, scalars, counters, targets: writtenBy(description).map(({ dtype }) => dtype) };
}

function nameOf(description: KernelDescription | TransformKernel): string {
  if (description.kind === 'reduce') return description.reduction;
  if (description.kind !== 'transform') return description.kind;
  const { transform, n, inverse, scale } = description;
  return `${transform} ${n}${inverse ? ' inverse' : ''}${scale ? ' scaled' : ''}`;
}

/** Equal for descriptions of one structure. Its length is linear in the number of nodes. */
export function keyOf(description: KernelDescription | TransformKernel): string {
  const roots = rootsOf(description);
  const nodes = nodesOf(roots);
  const numbers = new Map(nodes.map((node, number) => [node, number]));
  const list = (listed: readonly Expression[]): string => listed.map((node) => numbers.get(node)).join();
  const steps = nodes.map((node) => {
    const name = node.kind === 'operation' ? node.name : node.kind;
    return `${name}${'slot' in node ? `#${node.slot}` : ''}(${list(childrenOf(node))}):${node.dtype}`;
  });
  return `${nameOf(description)}(${list(roots)}) ${steps.join(' ')}`;
}
