// The one way from a call to its result: traced inside `fuse`, and else run at once.
import { show } from '../core/arguments.js';
import { invalidArgument } from '../core/errors.js';
import { argumentKey, Recent } from '../core/recent.js';
import type { Engine } from './engine.js';
import type { Home, Opened } from './opened.js';
import { Program, viewFor } from './program.js';
import { ALIGNMENT, type Term } from './terms/term.js';
import { isTraced, termOfArgument, Tracing, type Operand } from './tracing.js';

const REMEMBERED_CALLS = 256;

/** Checks `details`, and says what the result is. It depends on nothing but its arguments. */
export type Build<Details> = (terms: readonly Term[], details: Details) => Term;

export interface Call<Details extends readonly unknown[], Each extends Operand = Operand> {
  /** Calls of one name have one `build`. */
  readonly call: string;
  readonly operands: readonly Each[];
  /** The arguments other than arrays: numbers, text and lists of them. */
  readonly details: Details;
  readonly build: Build<Details>;
  /** For a call that has that option: what the user gave, or the operand that it names. */
  readonly consume?: { readonly given: unknown };
  /** Of a call with no operand. */
  readonly origin?: { readonly home: Home; readonly name: string | undefined };
}

const programs = new WeakMap<Engine, Recent<Program>>();

function homeOf(operand: Operand): Home {
  return isTraced(operand) ? operand.tracing.home : operand;
}

export function checkSameDevice(call: string, home: Home, other: Home): void {
  if (other.device === home.device) return;
  const where = `${home.device.id} and ${other.device.id}`;
  throw invalidArgument(
    `${call} needs its arrays on one open device, and they are on two (${where}). Copy one over first.`,
  );
}

/** All that a program depends on in an array. */
export function layoutKey({ view }: Opened): string {
  return (view.key ??= `${view.dtype} ${view.shape.join()} ${view.strides.join()} ${view.address % ALIGNMENT};`);
}

function consumedOperand<Each extends Operand>(
  call: string,
  operands: readonly Each[],
  given: unknown,
): Each | undefined {
  if (given === undefined || given === false) return undefined;
  if (given === true) return operands[0];
  if (operands.includes(given as Each)) return given as Each;
  const found =
    typeof given === 'object' && given !== null && ('view' in given || 'tracing' in given)
      ? 'another array'
      : show(given);
  throw invalidArgument(`consume must be true, false or an operand of ${call}, not ${found}.`);
}

/** A traced call is replayed later, when the user may have changed a list or an object that it got. */
function snapshot<Value>(value: Value): Value {
  if (Array.isArray(value)) return value.map(snapshot) as Value;
  const { re, im } = (value ?? {}) as { re?: unknown; im?: unknown };
  return re === undefined ? value : ({ re, im } as Value);
}

/** Also while a function is being traced. */
export function computeNow<Details extends readonly unknown[]>(request: Call<Details, Opened>): Opened {
  const { call, operands: given, details, build, origin } = request;
  const consumed = consumedOperand(call, given, request.consume?.given);
  const home = origin?.home ?? given[0]!;
  const operands: Opened[] = [];
  const positions: number[] = [];
  let key = call + argumentKey(details);
  for (const operand of given) {
    checkSameDevice(call, home, operand);
    const earlier = operands.indexOf(operand);
    positions.push(earlier < 0 ? operands.push(operand) - 1 : earlier);
    key += earlier < 0 ? layoutKey(operand) : `=${earlier};`;
  }
  const { engine } = home;
  let known = programs.get(engine);
  if (!known) programs.set(engine, (known = new Recent(REMEMBERED_CALLS)));
  let program = known.get(key);
  if (!program) {
    const terms = operands.map(termOfArgument);
    const term = build(
      positions.map((position) => terms[position]!),
      details,
    );
    program = known.keep(key, new Program(engine, [term], operands.length));
  }
  return program.run({
    call,
    home,
    operands,
    consumed: consumed && operands.indexOf(consumed),
    consumable: request.consume ? positions : [],
    name: origin ? origin.name : operands[0]!.view.name,
  })[0]!;
}

export function compute<Details extends readonly unknown[]>(request: Call<Details>): Operand {
  const tracing = Tracing.current;
  if (!tracing) return computeNow(request as Call<Details, Opened>);
  const { call, operands, details, build, origin } = request;
  // A fused function reuses memory wherever it can, so the option is only checked.
  consumedOperand(call, operands, request.consume?.given);
  for (const home of origin ? [origin.home] : operands.map(homeOf)) checkSameDevice(call, tracing.home, home);
  const kept = snapshot(details);
  return tracing.record(operands, (terms) => build(terms, kept));
}

/** For calls that nearly always give a view, which needs no program. */
export function computeView<Details extends readonly unknown[]>(
  call: string,
  operand: Operand,
  details: Details,
  build: (term: Term, details: Details) => Term,
): Operand {
  if (!Tracing.current && !isTraced(operand)) {
    const term = build(termOfArgument(operand, 0), details);
    if (term.kind === 'stored' && term.source.kind === 'argument') return viewFor(operand, term);
  }
  return compute({ call, operands: [operand], details, build: ([term], kept) => build(term!, kept) });
}
