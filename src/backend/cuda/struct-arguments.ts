// The arguments of a hand-written kernel, whose one struct is filled anew for each launch.
import { inspect } from 'node:util';
import { PackedArguments } from '../../kernel/gpu/arguments.js';
import type { Parameter } from '../../kernel/gpu/builder.js';

export type Field = number | boolean | Fields | readonly Field[];

export interface Fields {
  readonly [name: string]: Field;
}

/** For each field of a struct or item of an array: its position in the signature, or its own parts. */
type Places = Map<string | number, number | Places>;

/** A parameter such as `links.0.kind` is a part of `links`. */
function placesOf(parameters: readonly Parameter[]): Places {
  const root: Places = new Map();
  parameters.forEach(({ name }, position) => {
    const path = name.split('.').map((step) => (/^\d/.test(step) ? Number(step) : step));
    let places = root;
    for (const step of path.slice(0, -1)) {
      if (!places.has(step)) places.set(step, new Map());
      places = places.get(step) as Places;
    }
    places.set(path.at(-1)!, position);
  });
  return root;
}

export class StructArguments extends PackedArguments {
  private readonly places: Places;

  constructor(
    private readonly kernel: string,
    parameters: readonly Parameter[],
  ) {
    super(parameters);
    this.places = placesOf(parameters);
  }

  /** Throws unless `fields` has every field of the struct, and no other. */
  assign(fields: Fields): void {
    this.assignParts(this.places, fields);
  }

  private assignParts(places: Places, parts: Fields | readonly Field[]): void {
    let count = 0;
    let fitting = 0;
    if (parts instanceof Array) {
      for (; count < parts.length; count++) if (this.assignPart(places.get(count), parts[count])) fitting++;
    } else {
      for (const name in parts) {
        count++;
        if (this.assignPart(places.get(name), parts[name])) fitting++;
      }
    }
    if (count === places.size && fitting === count) return;
    throw new TypeError(`${this.kernel} takes { ${[...places.keys()].join(', ')} }, not ${inspect(parts)}.`);
  }

  /** False for a part that the struct lacks, or that is of another kind. */
  private assignPart(place: number | Places | undefined, value: Field | undefined): boolean {
    if (place === undefined || value === undefined) return false;
    if (typeof place === 'number' && typeof value !== 'object') {
      this.write(place, typeof value === 'boolean' ? Number(value) : value);
      return true;
    }
    if (typeof place === 'number' || typeof value !== 'object') return false;
    this.assignParts(place, value);
    return true;
  }
}
