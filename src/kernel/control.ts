// Branches and loops over named values.
import type { Value } from './arithmetic.js';
import type { Num } from './num.js';

type Named<Name extends string> = Readonly<Record<Name, Num>>;

function pack<Name extends string>(pattern: Named<Name>, named: Named<Name>): Value[] {
  return (Object.keys(pattern) as Name[]).map((name) => named[name].value);
}

function unpack<Name extends string>(pattern: Named<Name>, values: Value[]): Named<Name> {
  const entries = Object.entries<Num>(pattern).map(([name, num], index) => [name, num.holding(values[index]!)]);
  return Object.fromEntries(entries) as Named<Name>;
}

/** `rare()` where the condition holds, else `usual`. `rare` may run for other elements too, and is then ignored. */
export function rarelyAll<Name extends string>(
  condition: Num,
  rare: () => Named<Name>,
  usual: Named<Name>,
): Named<Name> {
  const values = condition.arithmetic.rarely(condition.value, () => pack(usual, rare()), pack(usual, usual));
  return unpack(usual, values);
}

export function rarely(condition: Num, rare: () => Num, usual: Num): Num {
  return rarelyAll(condition, () => ({ only: rare() }), { only: usual }).only;
}

/** It must end for any value, since it may run for elements whose result is not used. */
export function repeat<Name extends string>(
  start: Named<Name>,
  goesOn: (state: Named<Name>) => Num,
  step: (state: Named<Name>) => Named<Name>,
): Named<Name> {
  const { arithmetic } = Object.values<Num>(start)[0]!;
  const values = arithmetic.repeat(
    pack(start, start),
    (state) => goesOn(unpack(start, state)).value,
    (state) => pack(start, step(unpack(start, state))),
  );
  return unpack(start, values);
}
