// The kernels of circular convolutions, which are what filters, Bluestein's method and blocks of a long signal come to,
// and the passes over a line that is taken as a grid.
import type { TransformKernel } from '../../description.js';
import { machineOf, type Element } from '../../element.js';
import { inputName, type Settings } from '../arguments.js';
import type { Caching, Entry } from '../builder.js';
import { cut } from '../lists.js';
import type { Operand } from '../operand.js';
import { TransformBuilder, type Complex, type Float } from './builder.js';
import type { Program } from '../program.js';
import { Butterflies } from './butterflies.js';
import { Exchange } from './exchange.js';
import { isHalved, threadsOf, type Form } from './form.js';
import { counterName, linesFrom, type Lines } from './lines.js';
import { Side } from './side.js';
import type { Arranged } from './arrange.js';
import { planTransform, type Conditions } from './plan.js';
import { RoundTrip, type Gains } from './round-trip.js';
import { remembering, type Anchor, type Spot } from './spots.js';
import { Stages, type Results } from './stages.js';
import { turnsAt } from './turns.js';
import { windowOf, windowSettings, type Window } from './window.js';

/** What a kernel does beyond its transform. The code depends on all of it. */
export interface Convolution {
  /**
   * The input that has a line's gains side by side. With it the kernel goes there and back, and `store` gets values like
   * those of `load`. Without, it is one complex transform among the passes over a grid.
   */
  readonly gains?: number;
  /** Positions from these on lie outside the windows in every line, and cost nothing. */
  readonly mostRead?: number;
  readonly mostWritten?: number;
  /** So many positions at a line's start are not written. */
  readonly skipped?: number;
  /** A second real line, which starts this many positions further, travels as the imaginary parts. */
  readonly twin?: number;
  /** Whether lines are read whole, or from their start, so that a block can call for a later one's. */
  readonly prefetches?: boolean;
  /**
   * The values in the grid whose columns the lines are, and which counter 1 counts. A forward transform's results are
   * turned, and an inverse's values are turned back first.
   */
  readonly span?: number;
  readonly loadCaching?: Caching;
  readonly storeCaching?: Caching;
}

/** What a block does for other blocks on its way. */
export interface Duties {
  /** Once it has asked for its values. A barrier follows before it stores. */
  readonly afterLoad?: () => void;
  /** After a barrier at which it has all of its values. */
  readonly afterRead?: () => void;
}

/** Code that is a kernel of its own, or a part of a relay. */
export interface Pass {
  readonly key: string;
  readonly float: Float;
  readonly form: Form;
  readonly blocks: number;
  readonly settings: Settings;
  write(builder: TransformBuilder, block: Operand, duties: Duties): void;
}

export interface Windows {
  readonly read?: Window;
  readonly written?: Window;
}

class PassWriter {
  private readonly lines: Lines;
  private readonly width: 1 | 2;

  constructor(
    private readonly description: TransformKernel,
    private readonly convolution: Convolution,
    private readonly form: Form,
    private readonly windowed: Readonly<Record<keyof Windows, boolean>>,
    private readonly builder: TransformBuilder,
    block: Operand,
    private readonly duties: Duties,
  ) {
    this.lines = this.linesOf(block);
    this.width = isHalved(description) ? 2 : 1;
  }

  private linesOf(block: Operand): Lines {
    return linesFrom(this.builder, this.form, this.builder.binary('mul', block, this.form.lines));
  }

  private windowAt(end: keyof Windows): ((spot: Spot) => Operand) | undefined {
    return this.windowed[end] ? windowOf(this.builder, this.form, this.lines, end) : undefined;
  }

  private withTwin(spot: Spot): Spot[] {
    const { twin } = this.convolution;
    return twin ? [spot, { ...spot, offset: spot.offset + twin }] : [spot];
  }

  private prefetch(): void {
    const { builder, form } = this;
    const later = builder.add(builder.block('x'), builder.parameter('blocksAhead', 'i32'));
    builder.when(builder.compare('lessUnsigned', later, builder.parameter('blocks', 'i32')), () => {
      new Side(builder, form, this.linesOf(later), this.width).prefetch(this.description.load);
    });
  }

  private load(spots: readonly Spot[]): Complex[] {
    const { builder } = this;
    const { mostRead = Infinity, prefetches } = this.convolution;
    const read = spots.filter(({ offset }) => offset < mostRead);
    const side = new Side(builder, this.form, this.lines, this.width, this.windowAt('read'));
    const elements = side.evaluate(
      this.description.load,
      read.flatMap((spot) => this.withTwin(spot)),
    );
    if (prefetches && this.form.load === 'along') this.prefetch();
    this.duties.afterLoad?.();
    const [parts, zero] = [cut(elements.flat(), read.length), builder.constant(builder.float, 0)];
    const values = spots.map((spot): Complex => {
      const [re = zero, im = zero] = parts[read.indexOf(spot)] ?? [];
      return [re, im];
    });
    return this.description.inverse ? this.turned(spots, values) : values;
  }

  private turned(spots: readonly Spot[], values: Complex[]): Complex[] {
    const { builder, form, lines } = this;
    const { span } = this.convolution;
    if (!span) return values;
    const maths = new Butterflies(builder);
    const columnOf = remembering((line: Operand) => builder.convert(lines(line).offsetIn(counterName(1)), form.index));
    return turnsAt(builder, spots, span, columnOf).map((turn, index) =>
      maths.product(values[index]!, this.description.inverse ? maths.conjugate(turn) : turn),
    );
  }

  private gainsIn(slot: number): Gains {
    const { builder } = this;
    const name = inputName(slot);
    const addressOf = remembering(({ line, position }: Anchor) => {
      const start = builder.item(builder.parameter(name, 'i64'), this.lines(line).offsetIn(name), builder.valueBytes);
      return builder.item(start, position, builder.valueBytes);
    });
    return ({ anchor, offset }, plane) => builder.lookUp(addressOf(anchor), plane * this.form.length + offset);
  }

  private transformed(): Results {
    const { builder, description, form } = this;
    const { gains } = this.convolution;
    const exchange = new Exchange(builder, form, this.duties.afterRead);
    const stages = new Stages(builder, description, form, exchange);
    const load = (spots: readonly Spot[]): Complex[] => this.load(spots);
    if (gains === undefined) {
      const { spots, elements } = stages.run(load);
      if (this.duties.afterLoad ?? this.duties.afterRead) exchange.meetAtLeastOnce();
      return { spots, elements: description.inverse ? elements : this.turned(spots, elements as Complex[]) };
    }
    const trip = new RoundTrip(builder, form, stages, exchange);
    const { spots, values } = trip.run(load, this.gainsIn(gains), this.width === 2);
    return { spots, elements: values };
  }

  /** The spots that may be written, each with its value. */
  private wanted({ spots, elements }: Results): [Spot, Element<Operand>][] {
    const { builder } = this;
    const { mostWritten = Infinity, skipped = 0 } = this.convolution;
    return spots.flatMap((spot, index): [Spot, Element<Operand>][] => {
      const { anchor, offset, owned } = spot;
      if (offset >= mostWritten || offset + anchor.bound <= skipped) return [];
      if (offset >= skipped) return [[spot, elements[index]!]];
      const isPast = builder.compare('lessEqual', builder.constant('i32', skipped - offset), anchor.position);
      return [[{ ...spot, owned: builder.and(owned, isPast) }, elements[index]!]];
    });
  }

  write(): void {
    const { builder, width } = this;
    const { store } = this.description;
    const wanted = this.wanted(this.transformed());
    const spots = wanted.flatMap(([spot]) => this.withTwin(spot));
    const values = cut(
      wanted.flatMap(([, value]) => value),
      spots.length * width,
    );
    const holds = this.windowAt('written');
    const side = new Side(builder, this.form, this.lines, width, holds);
    const results = store.kind === 'reduced' ? values : side.evaluate(store, spots, values);
    const inside = holds ? spots.map((spot) => ({ ...spot, owned: builder.and(spot.owned, holds(spot)) })) : spots;
    side.store(store.dtype, inside, results);
  }
}

/** Undefined where a line does not fit the chip. `fromReal` is for a line of even length that goes there and back. */
export function planPass(
  description: TransformKernel,
  convolution: Convolution,
  walk: Arranged,
  conditions: Omit<Conditions, 'mostScratch'>,
  { read, written }: Windows = {},
): Pass | undefined {
  const program = planTransform(description, walk, { ...conditions, mostScratch: 0 });
  if (!program) return undefined;
  const { inputs, targets } = program.form;
  const form = {
    ...program.form,
    inputs: inputs.with(0, { ...inputs[0]!, caching: convolution.loadCaching }),
    targets: targets.map((target) => ({ ...target, caching: convolution.storeCaching })),
  };
  const windowed = { read: read !== undefined, written: written !== undefined };
  const { blocks, settings } = program.launches[0]!;
  return {
    key: `${program.module.key} ${JSON.stringify([convolution, windowed])}`,
    float: machineOf(description.load.dtype) as Float,
    form,
    blocks: blocks[0],
    settings: {
      ...settings,
      ...(read && windowSettings('read', read)),
      ...(written && windowSettings('written', written)),
    },
    write: (...place) => new PassWriter(description, convolution, form, windowed, ...place).write(),
  };
}

/** A pass as a kernel of its own. */
export function alone(pass: Pass): Program {
  const { key, float, form, blocks, settings } = pass;
  function generate(): Entry[] {
    const builder = new TransformBuilder(float, threadsOf(form), form.residentBlocks, form.sharedBytes);
    pass.write(builder, builder.block('x'), {});
    return [builder.finish()];
  }
  return { module: { key, generate }, launches: [{ entry: 0, blocks: [blocks, 1], settings }], scratchBytes: 0 };
}
