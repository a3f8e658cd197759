// Evaluates expressions on a batch of packs, and stores results. All loads come first, so that they are in flight together.
import { itemSize, type DType } from '../../core/dtype.js';
import type { Expression } from '../description.js';
import type { Element } from '../element.js';
import { inputName, targetName } from './arguments.js';
import type { Builder } from './builder.js';
import { accessTo, partCount } from './elements.js';
import type { Indexer, Indices } from './layout.js';
import { cut, range } from './lists.js';
import type { Operand } from './operand.js';
import { elementsPerTurn, type Packing } from './packing.js';
import { evaluateAt, type Position } from './positions.js';
import type { Workload } from './workload.js';

/** Where one pack lies. */
export interface Site {
  /** Of its first element, for each pattern. */
  readonly offsets: readonly Operand[];
  /** Whether its first element is within the walk. */
  readonly inside: Operand;
  /** Of its first element, along the axis of packs. */
  readonly index: Operand;
  /** Inputs that are at hand already, by slot, where a pack is one element. */
  readonly given?: ReadonlyMap<number, Element<Operand>>;
}

/** An input or a target. */
interface Column {
  readonly slot: number;
  readonly dtype: DType;
  readonly base: Operand;
  readonly pattern: number;
}

/** For each site and each element of its pack, one value for each expression. */
export type Results = Element<Operand>[][][];

export class Batcher {
  private readonly inputs: Column[];
  private readonly targets: Column[];

  constructor(
    private readonly builder: Builder,
    private readonly indexer: Indexer,
    private readonly workload: Workload,
    private readonly packing: Packing,
  ) {
    const column = (name: string, slot: number, dtype: DType, patterns: readonly number[]): Column => {
      return { slot, dtype, base: builder.parameter(name, 'i64'), pattern: patterns[slot]! };
    };
    const { inputs, targets } = indexer.layout;
    this.inputs = workload.inputs.map(({ dtype }, slot) => column(inputName(slot), slot, dtype, inputs));
    this.targets = workload.targets.map((dtype, slot) => column(targetName(slot), slot, dtype, targets));
  }

  /** The indices of the first element of pack number `count` over `axes`. */
  indicesOf(count: Operand, axes: readonly number[]): Indices {
    return this.indexer.split(count, axes, (axis) => (axis === this.packing.axis ? this.packing.width : 1));
  }

  /** Whether a pack's element is within the walk. */
  has({ inside, index }: Site, element: number): Operand {
    if (element === 0) return inside;
    const { builder, indexer, packing } = this;
    return builder.and(inside, builder.less(index, builder.binary('sub', indexer.length(packing.axis), element)));
  }

  offsetOf(site: Site, element: number, pattern: number): Operand {
    const stride = this.indexer.stride(pattern, this.packing.axis);
    return this.builder.multiplyAdd(stride, element, site.offsets[pattern]!);
  }

  /** Elements in a pack of this array, which has one for the whole pack if it is broadcast. */
  private widthOf({ pattern }: Column): number {
    return this.indexer.layout.patterns[pattern]![this.packing.axis] === 0 ? 1 : this.packing.width;
  }

  private addressOf({ base, dtype, pattern }: Column, site: Site): Operand {
    return this.builder.item(base, site.offsets[pattern]!, itemSize(dtype));
  }

  /** Whether every pack can move in one instruction: the arrays are aligned, and no pack is cut short. */
  private areWhole(columns: readonly Column[], sites: readonly Site[]): Operand {
    const { builder, packing } = this;
    if (packing.width === 1) return builder.constant('bool', true);
    let misalignment = builder.constant('i32', 0);
    for (const column of columns.filter((candidate) => this.widthOf(candidate) > 1)) {
      const lowBits = builder.and(builder.convert(column.base, 'i32'), packing.width * itemSize(column.dtype) - 1);
      misalignment = builder.binary('or', misalignment, lowBits);
    }
    const length = this.indexer.length(packing.axis);
    // This index is the length itself, which no pack starts at, unless the last pack is short.
    const shortAt = builder.and(length, -packing.width);
    return sites.reduce(
      (whole, { index }) => builder.and(whole, builder.compare('notEqual', index, shortAt)),
      builder.compare('equal', misalignment, 0),
    );
  }

  /** For each site and each of these inputs, the elements of the pack. */
  private load(columns: readonly Column[], sites: readonly Site[]): Element<Operand>[][][] {
    const { builder } = this;
    const packs = sites.flatMap((site) =>
      columns.map((column) => ({
        site,
        ...column,
        width: this.widthOf(column),
        address: this.addressOf(column, site),
      })),
    );
    const loadWhole = (): Operand[] =>
      packs.flatMap(({ site, dtype, width, address }) => {
        return builder.load(accessTo(dtype, address, site.inside), width * partCount(dtype));
      });
    const loadEach = (): Operand[] =>
      packs.flatMap(({ site, dtype, width, address }) =>
        range(width).flatMap((element) => {
          return builder.load(accessTo(dtype, address, this.has(site, element), element), partCount(dtype));
        }),
      );
    const values = builder.branch(this.areWhole(columns, sites), loadWhole, loadEach);
    const loaded = packs.map(({ dtype, width }) => cut(values.splice(0, width * partCount(dtype)), width));
    return cut(loaded, sites.length);
  }

  /** Elements outside the walk are computed too, from zeros. */
  evaluate(expressions: readonly Expression[], sites: readonly Site[]): Results {
    const { builder, workload } = this;
    const columns = this.inputs.filter(({ slot }) => !workload.inputs[slot]!.gathered && !sites[0]!.given?.has(slot));
    const positions = this.load(columns, sites).flatMap((packs, number) => {
      const site = sites[number]!;
      return range(this.packing.width).map((element): Position => {
        const loaded = new Map(columns.map(({ slot }, index) => [slot, packs[index]![element] ?? packs[index]![0]!]));
        const inputs = this.inputs.map(({ slot, pattern }) => {
          if (!workload.inputs[slot]!.gathered) return loaded.get(slot) ?? site.given!.get(slot)!;
          return [this.offsetOf(site, element, pattern), this.has(site, element)];
        });
        const counters = this.indexer.layout.counters.map((pattern) => this.offsetOf(site, element, pattern));
        return { inputs, counters };
      });
    });
    return cut(evaluateAt(builder, expressions, positions, elementsPerTurn(workload)), sites.length);
  }

  /** Writes each result to the target of its number. */
  store(sites: readonly Site[], results: Results): void {
    const { builder } = this;
    const packs = sites.flatMap((site, number) =>
      this.targets.map((column) => ({
        site,
        dtype: column.dtype,
        address: this.addressOf(column, site),
        elements: results[number]!.map((values) => values[column.slot]!.map((part) => builder.toStored(part))),
      })),
    );
    const storeWhole = (): void => {
      for (const { site, dtype, address, elements } of packs) {
        builder.store(accessTo(dtype, address, site.inside), elements.flat());
      }
    };
    const storeEach = (): void => {
      for (const { site, dtype, address, elements } of packs) {
        elements.forEach((parts, element) =>
          builder.store(accessTo(dtype, address, this.has(site, element), element), parts),
        );
      }
    };
    builder.when(this.areWhole(this.targets, sites), storeWhole, storeEach);
  }
}
