// Writes values into a view that exists already.
import { invalidArgument } from '../core/errors.js';
import { formatShape, sameShape } from '../core/shape.js';
import { mayRepeat, rearranged } from '../core/strides.js';
import { traceClock, tracer } from '../core/trace.js';
import { checkSameDevice, computeNow } from './compute.js';
import { accessTo } from './engine.js';
import { directPass } from './kernel-pass.js';
import { dispose, type Opened } from './opened.js';
import { mapLaunch } from './terms/launch.js';
import { broadcastTerm, cast, converted } from './terms/operate.js';
import { isScalar, scalarTerm, type Scalar } from './terms/scalars.js';
import { argumentNumber, restride, type Term } from './terms/term.js';
import { termOfArgument } from './tracing.js';
import { describeArray, type View } from './views.js';

const CALL = 'set';
const SIDES = { target: 0, source: 1 };

/** As in NumPy, the source may have more axes than the target, if they have length 1. */
function fitted(source: Term, { shape, dtype }: View): Term {
  const extra = source.shape.length - shape.length;
  if (source.shape.some((length, axis) => length !== 1 && length !== shape[axis - extra])) {
    throw invalidArgument(
      `set cannot broadcast ${formatShape(source.shape)} to ${formatShape(shape)}: counted from the end, ` +
        "each of the source's lengths must be the target's, or 1. Reshape or slice one of them.",
    );
  }
  const kept = [...source.shape.keys()].slice(Math.max(0, extra));
  return broadcastTerm(
    cast(
      restride(source, (view) => rearranged(view, kept)),
      dtype,
    ),
    shape,
  );
}

function overlap(a: View, b: View): boolean {
  const [first, second] = [accessTo(a, false), accessTo(b, false)];
  return first.address < second.address + second.bytes && second.address < first.address + first.bytes;
}

/** Each element is then read before it is written, by the same thread. */
function coincide(a: View, b: View): boolean {
  return (
    a.address === b.address && a.bytes === b.bytes && sameShape(a.shape, b.shape) && sameShape(a.strides, b.strides)
  );
}

function write(target: Opened, term: Term, source: View | undefined): void {
  const { engine, view } = target;
  const startedAt = traceClock();
  const launch = mapLaunch(argumentNumber, [term], [termOfArgument(target, SIDES.target)]);
  const pass = directPass(engine, [launch], SIDES, view.bytes)([]);
  const kernels = pass.resource!;
  engine.reserve(
    () => kernels.acquire() || undefined,
    () => ({ call: CALL, bytes: kernels.bytes }),
    () => (source ? [view, source] : [view]),
  );
  const accesses = source ? [accessTo(source, false), accessTo(view, true)] : [accessTo(view, true)];
  kernels.release(engine.submit(accesses, () => pass.run(source?.address ?? 0, view.address, 0)));
  if (tracer)
    engine.traceSubmitted({ call: CALL, startedAt, bytes: view.bytes, blocks: accesses.map(({ usage }) => usage) });
  engine.kernels.trim();
}

export function assign(target: Opened, source: Opened | Scalar): void {
  const { view } = target;
  if (mayRepeat(view)) {
    throw invalidArgument(
      `set cannot write into ${describeArray(view)}: its elements overlap, as those of a broadcast or of sliding ` +
        'windows do. Write into the array that it is a view of.',
    );
  }
  if (!isScalar(source)) checkSameDevice(CALL, target, source);
  const values = isScalar(source) ? scalarTerm(CALL, source, view.dtype) : termOfArgument(source, SIDES.source);
  const term = fitted(values, view);
  if (view.bytes === 0) return;
  if (isScalar(source) || !overlap(view, source.view) || coincide(view, source.view)) {
    write(target, term, isScalar(source) ? undefined : source.view);
    return;
  }
  const copy = computeNow({
    call: CALL,
    operands: [source],
    details: [],
    build: ([each]) => converted(each!, each!.dtype),
  });
  try {
    assign(target, copy);
  } finally {
    dispose(copy);
  }
}
