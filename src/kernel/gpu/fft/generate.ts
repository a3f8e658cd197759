// The kernel of a transform.
import type { TransformKernel } from '../../description.js';
import { machineOf, type Element } from '../../element.js';
import type { Entry } from '../builder.js';
import { machinesOf } from '../elements.js';
import { cut, range } from '../lists.js';
import type { Operand } from '../operand.js';
import { evaluateAt } from '../positions.js';
import { TransformBuilder, type Float } from './builder.js';
import { Exchange } from './exchange.js';
import { isHalved, threadsOf, type Form } from './form.js';
import { linesFrom, type Lines } from './lines.js';
import { announceRead, drawTicket, waitUntilFree } from './resizing.js';
import { Side } from './side.js';
import { Stages, type Results } from './stages.js';

export function generateTransform(description: TransformKernel, form: Form): Entry {
  const { transform, load, scale, store, finish } = description;
  const float = machineOf(load.dtype) as Float;
  const builder = new TransformBuilder(float, threadsOf(form), form.residentBlocks, form.sharedBytes);
  const loadWidth = isHalved(description) && transform === 'fromReal' ? 2 : 1;
  const storeWidth = isHalved(description) && transform === 'toReal' ? 2 : 1;

  const blockAt = (number: Operand): Operand =>
    form.resizing
      ? builder.multiplyAdd(number, builder.parameter('blockStep', 'i32'), builder.parameter('firstBlock', 'i32'))
      : number;
  const ticket = form.resizing ? drawTicket(builder) : builder.block('x');
  const block = blockAt(ticket);
  const firstLine = builder.binary('mul', block, form.lines);
  const exchange = new Exchange(builder, form, form.resizing ? () => announceRead(builder, block) : undefined);
  const stages = new Stages(builder, description, form, exchange);

  /** Memory would idle while blocks compute, so each calls the input of a later one into the cache. */
  function prefetch(): void {
    const later = blockAt(builder.add(ticket, builder.parameter('blocksAhead', 'i32')));
    const first = builder.binary('mul', later, form.lines);
    builder.when(builder.compare('lessUnsigned', first, builder.parameter('lines', 'i32')), () => {
      new Side(builder, form, linesFrom(builder, form, first), loadWidth).prefetch(load);
    });
  }

  /** The values of `store` for these lines. */
  function transformed(lines: Lines): Results {
    const { spots, elements } = stages.run((wanted) => {
      const loaded = new Side(builder, form, lines, loadWidth).evaluate(load, wanted);
      if (form.load === 'along' && form.summedRank === 0) prefetch();
      return loaded;
    });
    const factor = scale && evaluateAt(builder, [scale], [{ inputs: [], counters: [] }], 1)[0]![0]![0];
    const scaled = factor
      ? elements.map((parts) => parts.map((part) => builder.binary('mul', part, factor)))
      : elements;
    return { spots, elements: new Side(builder, form, lines, storeWidth).evaluate(store, spots, scaled) };
  }

  function summed(): Results {
    const spots = stages.resultSpots();
    const count = spots.length * storeWidth;
    const zeros = range(count).flatMap(() => machinesOf(store.dtype).map((type) => builder.constant(type, 0)));
    const sums = builder.fold(
      builder.constant('i32', 0),
      builder.parameter('turns', 'i32'),
      1,
      zeros,
      (before, turn) => {
        const lines = linesFrom(builder, form, firstLine, turn);
        const terms = transformed(lines).elements.flat();
        const { exists } = lines(spots[0]!.anchor.line);
        return builder.branch(
          exists,
          () => before.map((sum, index) => builder.add(sum, terms[index]!)),
          () => before,
        );
      },
    );
    return { spots, elements: cut(sums, count) };
  }

  const lines = linesFrom(builder, form, firstLine);
  const target = new Side(builder, form, lines, storeWidth);
  const { spots, elements } = form.summedRank > 0 ? summed() : transformed(lines);
  const closing = form.partial ? undefined : finish;
  const results: readonly Element<Operand>[] = closing ? target.evaluate(closing, spots, elements) : elements;
  if (form.resizing) waitUntilFree(builder, block);
  target.store((closing ?? store).dtype, spots, results);
  return builder.finish();
}
