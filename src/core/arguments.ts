import { inspect } from 'node:util';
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

/** Refuses unknown options: a misspelt `consume` or `budget` would otherwise change behaviour in silence. */
export function checkOptions<Options extends object>(
  call: string,
  options: Options,
  known: readonly (keyof Options & string)[],
): void {
  const given: unknown = options;
  if (typeof given !== 'object' || given === null || Array.isArray(given)) {
    throw invalidArgument(`${call} takes its options as an object { ${known.join(', ')} }, not ${show(given)}.`);
  }
  for (const key in options) {
    if (!known.includes(key) && options[key] !== undefined) {
      throw invalidArgument(`${call} has no option ${show(key)}. Its options are ${known.join(', ')}.`);
    }
  }
}
