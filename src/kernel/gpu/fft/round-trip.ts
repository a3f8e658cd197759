// A transform, a product with gains, and the way back, while the values stay on the chip. The matrix of a transform is
// symmetric, so the way back runs the stages from the last to the first: it starts where the values are, and ends where
// they were loaded.
import { cut } from '../lists.js';
import type { Complex, TransformBuilder } from './builder.js';
import { Butterflies } from './butterflies.js';
import type { Exchange, Held } from './exchange.js';
import type { Form } from './form.js';
import { Spots, type Butterfly, type Spot } from './spots.js';
import { swapped, type Stages } from './stages.js';

/** The gain that lies this many lines' lengths past a bin's own. */
export type Gains = (spot: Spot, plane: number) => Complex;

export class RoundTrip {
  private readonly spots: Spots;
  private readonly maths: Butterflies;

  constructor(
    private readonly builder: TransformBuilder,
    private readonly form: Form,
    private readonly stages: Stages,
    private readonly exchange: Exchange,
  ) {
    this.spots = new Spots(builder, form);
    this.maths = new Butterflies(builder);
  }

  /** A line of pairs of real values needs a second gain, for the conjugate of each bin's mirror. */
  private weighed(held: Held, gains: Gains, paired: boolean): Complex[] {
    const { builder, maths } = this;
    const stages = this.form.radices.length;
    const mirrors = paired ? this.exchange.trade(stages, held, this.spots.cyclicMirrors(held.spots)) : undefined;
    return held.spots.map((spot, index) => {
      const own = maths.product(held.values[index]!, gains(spot, 0));
      if (!mirrors) return own;
      const [[re, im], [gainRe, gainIm]] = [mirrors[index]!, gains(spot, 1)];
      return [
        builder.multiplyAdd(re, gainRe, builder.multiplyAdd(im, gainIm, own[0])),
        builder.multiplyAdd(re, gainIm, builder.multiplyAdd(builder.unary('neg', im), gainRe, own[1])),
      ];
    });
  }

  private stageBack(stage: number, butterflies: readonly Butterfly[], held: Held): Held {
    const { maths } = this;
    const outputs = butterflies.flatMap((butterfly) => butterfly.outputs);
    const isLast = stage === this.form.radices.length - 1;
    const values = isLast ? held.values : this.exchange.trade(stage + 1, held, outputs);
    const twiddles = stage > 0 ? this.stages.twiddles(stage, butterflies) : undefined;
    return {
      spots: butterflies.flatMap(({ inputs }) => inputs),
      values: cut(values, butterflies.length).flatMap((legs, index) =>
        maths
          .transform(legs)
          .map((value, leg) => (twiddles && leg > 0 ? maths.product(value, twiddles[index]!(leg)) : value)),
      ),
    };
  }

  /** Nothing is scaled but by the gains. */
  run(load: (spots: readonly Spot[]) => Complex[], gains: Gains, paired: boolean): Held {
    const { form, stages } = this;
    const first = this.spots.butterflies(0);
    const butterfliesOf = (stage: number): Butterfly[] => (stage === 0 ? first : this.spots.butterflies(stage));
    const isFlat = form.load === 'flat';
    const spots = isFlat ? this.spots.inOrder(form.length, 'flat') : first.flatMap(({ inputs }) => inputs);

    let held: Held = { spots, values: load(spots) };
    for (const stage of form.radices.keys()) held = stages.stage(stage, butterfliesOf(stage), held);
    held = { spots: held.spots, values: this.weighed(held, gains, paired).map(swapped) };
    for (const stage of [...form.radices.keys()].reverse()) held = this.stageBack(stage, butterfliesOf(stage), held);
    const values = isFlat ? this.exchange.trade(0, held, spots) : held.values;
    return { spots, values: values.map(swapped) };
  }
}
