// One block's transforms, from the values that are loaded to those that are to be stored.
import type { TransformKernel } from '../../description.js';
import type { Element } from '../../element.js';
import { cut, range } from '../lists.js';
import type { Operand } from '../operand.js';
import type { Complex, TransformBuilder } from './builder.js';
import { Butterflies, rootOfUnity } from './butterflies.js';
import type { Exchange, Held } from './exchange.js';
import { binCount, isHalved, spanBefore, type Form } from './form.js';
import { remembering, Spots, type Anchor, type Butterfly, type Spot } from './spots.js';

/** The elements at these spots: two for each where real values travel in pairs. */
export type Loader = (spots: readonly Spot[]) => Element<Operand>[];

export interface Results {
  readonly spots: readonly Spot[];
  readonly elements: readonly Element<Operand>[];
}

/** The inverse is the forward transform with the parts swapped before and after. */
export function swapped([re, im]: Complex): Complex {
  return [im, re];
}

export class Stages {
  private readonly spots: Spots;
  private readonly maths: Butterflies;

  constructor(
    private readonly builder: TransformBuilder,
    private readonly description: TransformKernel,
    private readonly form: Form,
    private readonly exchange: Exchange,
  ) {
    this.spots = new Spots(builder, form);
    this.maths = new Butterflies(builder);
  }

  /** For each butterfly, what turns a leg. Few powers are read, and any other is the product of two of them. */
  twiddles(stage: number, butterflies: readonly Butterfly[]): ((leg: number) => Complex)[] {
    const { builder, maths } = this;
    const [radix, span] = [this.form.radices[stage]!, spanBefore(this.form.radices, stage)];
    const low = Math.ceil(Math.sqrt(radix));
    const powers = range(radix).filter((leg) => leg > 0 && (leg < low || leg % low === 0));
    const table = builder.table(
      powers.flatMap((leg) => range(span).map((bin) => rootOfUnity(leg * bin, span * radix))),
    );
    return butterflies.map(({ bin }) => {
      const address = builder.item(table, bin, builder.valueBytes);
      const read = new Map(powers.map((leg, row) => [leg, builder.lookUp(address, row * span)]));
      return (leg) => read.get(leg) ?? maths.product(read.get(leg % low)!, read.get(leg - (leg % low))!);
    });
  }

  /** The weights that join bins k and `length - k` of a line of pairs into those of its real values, or part them. */
  private weights(spots: readonly Spot[]): Complex[] {
    const { builder } = this;
    const { n, transform } = this.description;
    const table = builder.table(
      range(binCount(n / 2)).map((bin) => {
        const [re, im] = rootOfUnity(bin, n);
        return transform === 'fromReal' ? [im / 2, -re / 2] : [im, re];
      }),
    );
    const addressOf = remembering(({ position }: Anchor) => builder.item(table, position, builder.valueBytes));
    return spots.map(({ anchor, offset }) => builder.lookUp(addressOf(anchor), offset));
  }

  /** `values` are those of some bins and then those of their mirrors, and so are the results. */
  private mixed(values: readonly Complex[], weights: readonly Complex[], factor: number): Complex[] {
    const { maths } = this;
    const pairs = weights.map((weight, index) => {
      const [own, other] = [values[index]!, maths.conjugate(values[weights.length + index]!)];
      const [even, odd] = [maths.sum(own, other), maths.product(maths.difference(own, other), weight)];
      const [re, im] = maths.scaledSum(even, -factor, odd);
      return [maths.scaledSum(even, factor, odd), [this.builder.unary('neg', re), im]] as const;
    });
    return [...pairs.map(([own]) => own), ...pairs.map(([, mirror]) => mirror)];
  }

  private loadSignal(load: Loader, first: readonly Spot[]): Held {
    const { builder, form } = this;
    const spots = form.load === 'flat' ? this.spots.inOrder(form.length, 'flat') : first;
    const values = cut(load(spots).flat(), spots.length).map(([re, im]): Complex => {
      return [re!, im ?? builder.constant(builder.float, 0)];
    });
    return { spots, values };
  }

  /** The whole spectrum of a real line, or that of its pairs. */
  private loadHalfSpectrum(load: Loader): Held {
    const { builder, description, form, maths } = this;
    const halved = isHalved(description);
    const low = this.spots.inOrder(binCount(form.length), form.load);
    const zero = builder.constant(builder.float, 0);
    const bins = load(halved ? [...low, ...this.spots.mirrors(low)] : low).map(([re, im = zero], index): Complex => {
      const bin = [re!, builder.select(this.spots.isAt(low[index % low.length]!, 0), zero, im)] as const;
      return description.inverse ? bin : maths.conjugate(bin);
    });
    return {
      spots: [...low, ...this.spots.cyclicMirrors(low)],
      values: halved ? this.mixed(bins, this.weights(low), 1) : [...bins, ...bins.map((bin) => maths.conjugate(bin))],
    };
  }

  private halfSpectrumOf(held: Held): Held {
    const { description, form, exchange } = this;
    const low = this.spots.inOrder(binCount(form.length), form.store);
    const last = form.radices.length;
    if (!isHalved(description)) return { spots: low, values: exchange.trade(last, held, low) };
    let weights: Complex[] = [];
    const both = [...low, ...this.spots.cyclicMirrors(low)];
    const values = exchange.trade(last, held, both, () => (weights = this.weights(low)));
    const spots = this.withMirrors(low);
    return { spots, values: this.mixed(values, weights, 0.5).slice(0, spots.length) };
  }

  /** A last round that has only the middle bin needs no mirror. */
  private withMirrors(low: readonly Spot[]): Spot[] {
    const { length, lineThreads, store } = this.form;
    const endsWithMiddle = store !== 'flat' && length % (2 * lineThreads) === 0;
    return [...low, ...this.spots.mirrors(endsWithMiddle ? low.slice(0, -1) : low)];
  }

  stage(stage: number, butterflies: readonly Butterfly[], held: Held): Held {
    const { maths } = this;
    let twiddles: ((leg: number) => Complex)[] | undefined;
    const readTwiddles = (): void => void (twiddles = stage > 0 ? this.twiddles(stage, butterflies) : undefined);
    const inputs = butterflies.flatMap((butterfly) => butterfly.inputs);
    const values = this.form.exchanges[stage] ? this.exchange.trade(stage, held, inputs, readTwiddles) : held.values;
    return {
      spots: butterflies.flatMap(({ outputs }) => outputs),
      values: cut(values, butterflies.length).flatMap((legs, index) =>
        maths.transform(
          legs.map((value, leg) => (twiddles && leg > 0 ? maths.product(value, twiddles[index]!(leg)) : value)),
        ),
      ),
    };
  }

  run(load: Loader): Results {
    const { description, form, maths } = this;
    const { transform, inverse } = description;
    const backwards = transform === 'complex' ? inverse : transform === 'toReal';
    const oriented = ({ spots, values }: Held): Held => ({ spots, values: backwards ? values.map(swapped) : values });

    const first = this.spots.butterflies(0);
    const firstSpots = first.flatMap(({ inputs }) => inputs);
    let held = oriented(transform === 'toReal' ? this.loadHalfSpectrum(load) : this.loadSignal(load, firstSpots));
    for (const stage of form.radices.keys())
      held = this.stage(stage, stage === 0 ? first : this.spots.butterflies(stage), held);
    held = oriented(held);

    if (transform === 'fromReal') {
      const { spots, values } = this.halfSpectrumOf(held);
      return { spots, elements: inverse ? values.map((value) => maths.conjugate(value)) : values };
    }
    if (form.store === 'flat') {
      const spots = this.spots.inOrder(form.length, 'flat');
      held = { spots, values: this.exchange.trade(form.radices.length, held, spots) };
    }
    if (transform === 'complex') return { spots: held.spots, elements: held.values };
    const parts = isHalved(description) ? held.values.flat() : held.values.map(([re]) => re);
    return { spots: held.spots, elements: parts.map((part) => [part]) };
  }

  /** The spots of `run`'s results, where the store is not flat. */
  resultSpots(): Spot[] {
    const { description, form } = this;
    if (description.transform !== 'fromReal') {
      return this.spots.butterflies(form.radices.length - 1).flatMap(({ outputs }) => outputs);
    }
    const low = this.spots.inOrder(binCount(form.length), form.store);
    return isHalved(description) ? this.withMirrors(low) : low;
  }
}
