// Finds the numbers in MATLAB's variables, inside structs and cells too, whichever version stores them.
import { show } from '../../core/arguments.js';
import { invalidArgument } from '../../core/errors.js';
import { elementCount, formatShape, type Shape } from '../../core/shape.js';
import type { Catalogue, Item, Listing, StoredArray } from '../array-file.js';
import { arrayOf, itemOf, MAX_DEPTH, MAX_LISTED, noSuchKey, numericItems } from '../catalogue.js';
import { offerChoice, onlyArray } from '../catalogue.js';
import { damaged } from '../file-errors.js';
import { linearIndex, parseKey, type Step } from './key.js';
import { notNumeric } from './matlab.js';

export interface Value {
  readonly className: string;
  readonly shape: Shape;
  /** Of a struct. */
  readonly fields?: readonly string[];
  /**
   * A cell's elements, or each field of each element of a struct, from the member `first` on. A member can be looked
   * into only until the next one is asked for, since it may lie in a stream.
   */
  readonly members?: (first: number) => AsyncIterable<Value>;
  /** Fails for anything but numbers. */
  open(key: string): StoredArray | Promise<StoredArray>;
}

/** By name. Of two with one name, the later counts. */
export type Variables = ReadonlyMap<string, () => Value | Promise<Value>>;

function memberKey(key: string, { shape, fields }: Value, member: number): string {
  if (!fields) return `${key}{${member + 1}}`;
  const element = elementCount(shape) === 1 ? '' : `(${Math.floor(member / fields.length) + 1})`;
  return `${key}${element}.${fields[member % fields.length]!}`;
}

/** Each of the `roots`, and down to `depth` what is inside them. */
async function list(roots: Variables, depth = MAX_DEPTH): Promise<Listing> {
  const items: Item[] = [];
  let [room, isComplete] = [MAX_LISTED, true];
  async function add(key: string, value: Value, levels: number): Promise<void> {
    items.push(await itemOf(key, () => value.open(key), value.shape));
    if (!value.members || depth === 0) return;
    let member = 0;
    for await (const inner of value.members(0)) {
      if (levels === 0 || room-- <= 0) return void (isComplete = false);
      await add(memberKey(key, value, member++), inner, levels - 1);
    }
  }
  for (const [key, find] of roots) await add(key, await find(), depth);
  return { items, isComplete };
}

/** The member that `steps` start with, and the steps after it. */
function firstMember(name: string, key: string, value: Value, steps: readonly Step[]): [number, readonly Step[]] {
  const { className, shape, fields, members } = value;
  const refuse = (advice: string): never => {
    throw invalidArgument(`${show(key)} in ${name} is a ${formatShape(shape)} ${className}. ${advice}`);
  };
  const indexOf = (subscripts: readonly number[]): number =>
    linearIndex(subscripts, shape) ?? refuse(`It has no element ${subscripts.join(',')}: they are counted from 1.`);
  if (!members) return refuse('It has no fields or cells, so end the key there.');
  const [step, next] = steps as [Step, Step?];
  if (!fields) {
    return 'cell' in step ? [indexOf(step.cell), steps.slice(1)] : refuse(`Choose one of its cells, as in ${key}{1}.`);
  }
  const [element, named] = 'element' in step ? [indexOf(step.element), next] : [undefined, step];
  if (!named || !('field' in named) || (element === undefined && elementCount(shape) !== 1)) {
    return refuse(fields.length > 0 ? `Choose a field, as in ${memberKey(key, value, 0)}.` : 'It has no fields.');
  }
  const field = fields.indexOf(named.field);
  if (field < 0) refuse(`It has no field ${show(named.field)}, only ${fields.join(', ')}.`);
  return [(element ?? 0) * fields.length + field, steps.slice(element === undefined ? 1 : 2)];
}

async function follow(name: string, key: string, value: Value, steps: readonly Step[]): Promise<StoredArray> {
  if (steps.length === 0) {
    if (!value.members) return value.open(key);
    throw notNumeric(name, key, value.className, offerChoice(await list(new Map([[key, () => value]]))));
  }
  const [member, rest] = firstMember(name, key, value, steps);
  for await (const inner of value.members!(member)) {
    return await follow(name, memberKey(key, value, member), inner, rest);
  }
  throw damaged(name, `${show(key)} lacks some of its members`);
}

async function chooseWithoutKey(name: string, variables: Variables): Promise<StoredArray> {
  const [only, second] = numericItems(await list(variables, 0));
  const sizeOf = (item: Item): number => ('info' in item ? elementCount(item.info.shape) : Infinity);
  if (only && !second && sizeOf(only) > 1) return arrayOf(only);
  const listing = await list(variables);
  const arrays = numericItems(listing);
  // A lone number beside a struct of samples is their rate, and not what the user is after.
  if (only && !second && arrays.every((item) => sizeOf(item) <= 1)) return arrayOf(only);
  const [first] = variables;
  if (first && variables.size === 1 && !only && arrays.length > 1) {
    throw notNumeric(name, first[0], (await first[1]()).className, offerChoice(listing));
  }
  return onlyArray(name, listing);
}

export function matCatalogue(name: string, variables: Variables): Catalogue {
  return {
    list: () => list(variables),
    async choose(key) {
      if (key === undefined) return chooseWithoutKey(name, variables);
      const { variable, steps } = variables.has(key) ? { variable: key, steps: [] } : parseKey(key);
      const find = variables.get(variable);
      if (!find) throw noSuchKey(name, key, await list(variables));
      return follow(name, variable, await find(), steps);
    },
  };
}
