import { inspect, isDeepStrictEqual } from 'node:util';
import { invalidArgument } from './errors.js';

/** A user's value as it should appear in an error message. */
export function show(value: unknown): string {
  return inspect(value, { depth: 0, maxArrayLength: 8, maxStringLength: 60, breakLength: Infinity });
}

export function checkInteger(what: string, value: unknown, least = -Infinity): number {
  if (typeof value === 'number' && Number.isSafeInteger(value) && value >= least) return value;
  const bound = least === -Infinity ? '' : ` of at least ${least}`;
  throw invalidArgument(`${what} must be a whole number${bound}, not ${show(value)}.`);
}

export function checkBoolean(what: string, value: unknown): boolean {
  if (typeof value === 'boolean') return value;
  throw invalidArgument(`${what} must be true or false, not ${show(value)}.`);
}

export function checkChoice<Choice extends string>(what: string, value: unknown, choices: readonly Choice[]): Choice {
  if (choices.includes(value as Choice)) return value as Choice;
  throw invalidArgument(`${what} must be one of ${choices.join(', ')}, not ${show(value)}.`);
}

/** An array, a list or a promise has no keys to refuse, and would pass for empty options. */
function isOtherThanOptions(given: object, known: readonly string[]): boolean {
  if (Object.getPrototypeOf(given) === Object.prototype || known.some((key) => key in given)) return false;
  return Symbol.iterator in given || Symbol.dispose in given || Symbol.asyncDispose in given || 'then' in given;
}

/** Refuses unknown options: a misspelt `consume` or `budget` would otherwise change behaviour in silence. */
export function checkOptions<Options extends object>(
  call: string,
  options: Options,
  known: readonly (keyof Options & string)[],
): void {
  const given: unknown = options;
  if (typeof given !== 'object' || given === null || Array.isArray(given) || isOtherThanOptions(given, known)) {
    throw invalidArgument(`${call} takes its options as an object { ${known.join(', ')} }, not ${show(given)}.`);
  }
  for (const key in options) {
    if (!known.includes(key) && options[key] !== undefined) {
      throw invalidArgument(`${call} has no option ${show(key)}. Its options are ${known.join(', ')}.`);
    }
  }
}

/** Whether the arguments end as `map` and `forEach` end them: a value, its key, and the list that has it. */
function endsAsCallback(given: readonly unknown[]): boolean {
  const [value, key, list] = given.slice(-3);
  if (list instanceof Set) return list.has(value);
  if (list instanceof Map) return list.get(key) === value;
  return (
    (Array.isArray(list) || ArrayBuffer.isView(list)) &&
    Number.isInteger(key) &&
    Object.is(Reflect.get(list, key as number), value)
  );
}

/**
 * Refuses more than `count` arguments, since ignoring what NumPy would heed gives a wrong answer. The first one too
 * many may be among `defaults`, which say only what the call does anyway.
 */
export function checkArgumentCount(
  call: string,
  given: ArrayLike<unknown>,
  count: number,
  advice = 'Options go in one object.',
  defaults: readonly unknown[] = [],
): void {
  if (given.length <= count) return;
  const all = Array.from(given);
  const extras = all.slice(count, all.length - count >= 2 && endsAsCallback(all) ? -2 : undefined);
  const saysNothing = (extra: unknown, index: number): boolean =>
    [undefined, null, {}, ...(index === 0 ? defaults : [])].some((harmless) => isDeepStrictEqual(extra, harmless));
  const wrong = extras.findIndex((extra, index) => !saysNothing(extra, index));
  if (wrong < 0) return;
  const most = count <= 1 ? ['no arguments', 'one argument'][count]! : `${count} arguments at most`;
  throw invalidArgument(`${call} takes ${most}, and also got ${show(extras[wrong])}. ${advice}`);
}
