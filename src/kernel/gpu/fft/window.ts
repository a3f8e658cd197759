// Lines that are stretches of a longer one, and may reach past its ends. Counter 0 gives a position's place in it.
import type { Settings } from '../arguments.js';
import type { Operand } from '../operand.js';
import type { TransformBuilder } from './builder.js';
import type { Form } from './form.js';
import { counterName, stepName, type Lines } from './lines.js';
import { remembering, type Anchor, type Spot } from './spots.js';

type End = 'read' | 'written';

/** The places that exist. Any other is read as zero, and is not written. */
export interface Window {
  readonly first: number;
  readonly count: number;
}

export function windowSettings(end: End, { first, count }: Window): Settings {
  return { [`${end}First`]: first, [`${end}Count`]: count };
}

/** Gives whether a spot lies in the window. */
export function windowOf(builder: TransformBuilder, form: Form, lines: Lines, end: End): (spot: Spot) => Operand {
  const name = counterName(0);
  const { index } = form;
  const [first, count] = [builder.parameter(`${end}First`, index), builder.parameter(`${end}Count`, index)];
  const step = form.counters[0]!.step === 1 ? builder.constant(index, 1) : builder.parameter(stepName(name), index);
  const placeOf = remembering(({ line, position }: Anchor) => {
    const start = builder.binary('sub', builder.convert(lines(line).offsetIn(name), index), first);
    return builder.multiplyAdd(builder.convert(position, index), step, start);
  });
  return ({ anchor, offset }) =>
    builder.compare('lessUnsigned', builder.multiplyAdd(step, offset, placeOf(anchor)), count);
}
