// The kernel that turns a filter's response, of any dtype, into the gains of a round trip. They take in its scale.
import { itemSize, type DType } from '../../../core/dtype.js';
import type { Expression } from '../../description.js';
import { machineOf } from '../../element.js';
import { inputName, targetName } from '../arguments.js';
import type { Entry } from '../builder.js';
import { accessTo, partCount } from '../elements.js';
import { range } from '../lists.js';
import type { Operand } from '../operand.js';
import { evaluateAt } from '../positions.js';
import type { Program } from '../program.js';
import { TransformBuilder, type Complex, type Float } from './builder.js';
import { Butterflies, rootOfUnity } from './butterflies.js';

const THREADS = 256;

export interface Response {
  /** Of the signal's lines. */
  readonly n: number;
  /** Whether the signal is real, and the response has the first floor(n / 2) + 1 bins only. */
  readonly isHalf: boolean;
  readonly dtype: DType;
  /** Of the gains, of which there are `n`. */
  readonly complex: DType;
}

function generateGains({ n, isHalf, dtype, complex }: Response): Entry {
  const builder = new TransformBuilder(machineOf(complex) as Float, THREADS, 1, 0);
  const maths = new Butterflies(builder);
  const stored: Expression = { kind: 'input', slot: 0, dtype };
  const converted: Expression = dtype === complex ? stored : { kind: 'cast', dtype: complex, of: stored };

  function read(bin: Operand): Complex {
    const address = builder.item(builder.parameter(inputName(0), 'i64'), bin, itemSize(dtype));
    const inputs = [builder.load(accessTo(dtype, address), partCount(dtype))];
    const [re, im] = evaluateAt(builder, [converted], [{ inputs, counters: [] }], 1)[0]![0]!;
    return [re!, im!];
  }

  function write(bin: Operand, gain: Complex): void {
    const address = builder.item(builder.parameter(targetName(0), 'i64'), bin, builder.valueBytes);
    builder.store(accessTo(complex, address), maths.scaled(gain, 1 / n));
  }

  const bin = builder.multiplyAdd(builder.block('x'), THREADS, builder.thread());
  const from = (end: number): Operand => builder.binary('sub', builder.constant('i32', end), bin);
  const realAtFirst = ([re, im]: Complex): Complex => {
    return [re, builder.select(builder.compare('equal', bin, 0), builder.constant(builder.float, 0), im)];
  };

  /** Parting the spectrum of the pairs, the product, and joining it again come to one gain for a bin and one for its mirror. */
  function ofPairs(): void {
    const [low, high] = [realAtFirst(read(bin)), realAtFirst(maths.conjugate(read(from(n / 2))))];
    const roots = builder.table(range(n / 2).map((steps) => rootOfUnity(steps, n)));
    const [cos, minusSin] = builder.lookUp(builder.item(roots, bin, builder.valueBytes), 0);
    const difference = maths.difference(low, high);
    write(bin, maths.sum(maths.sum(low, high), maths.scaled(difference, minusSin)));
    write(builder.add(bin, n / 2), maths.scaled([builder.unary('neg', difference[1]), difference[0]], cos));
  }

  function ofOddLine(): void {
    const [re, im] = realAtFirst(read(builder.lesser(bin, from(n))));
    write(bin, [re, builder.select(builder.less(from(n), bin), builder.unary('neg', im), im)]);
  }

  const paired = isHalf && n % 2 === 0;
  builder.when(
    builder.less(bin, paired ? n / 2 : n),
    paired ? ofPairs : isHalf ? ofOddLine : () => write(bin, read(bin)),
  );
  return builder.finish();
}

export function planGains(response: Response): Program {
  return {
    module: { key: `gains ${JSON.stringify(response)}`, generate: () => [generateGains(response)] },
    launches: [{ entry: 0, blocks: [Math.ceil(response.n / THREADS), 1], settings: {} }],
    scratchBytes: 0,
  };
}
