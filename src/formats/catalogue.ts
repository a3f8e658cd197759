// What a file holds, and which of it is read.
import { show } from '../core/arguments.js';
import { hasCode, invalidArgument, type PinlaneError } from '../core/errors.js';
import type { Shape } from '../core/shape.js';
import type { Catalogue, Item, Listing, StoredArray } from './array-file.js';
import { badFile, NotNumeric, unsupportedContent } from './file-errors.js';

/** A listing stops here. A key reaches what lies beyond. */
export const MAX_LISTED = 10_000;
/** Structs, cells and groups inside one another. */
export const MAX_DEPTH = 32;
const MOST_KEYS_SHOWN = 40;
const HOW_TO_CHOOSE = 'Choose one with --key NAME, or { key } in code.';

/** One entry that cannot be read does not hide the others. */
export async function itemOf(
  key: string,
  open: () => StoredArray | Promise<StoredArray>,
  shape?: Shape,
): Promise<Item> {
  try {
    return await open();
  } catch (error) {
    if (hasCode(error, 'BAD_FILE', 'UNSUPPORTED')) return { key, shape, refusal: error };
    throw error;
  }
}

function keyOf(item: Item): string | undefined {
  return 'info' in item ? item.info.key : item.key;
}

/** Numbers that cannot be read count too, so that they are never passed over for others in silence. */
export function numericItems({ items }: Listing): Item[] {
  return items.filter((item) => 'info' in item || !(item.refusal instanceof NotNumeric));
}

export function arrayOf(item: Item): StoredArray {
  if ('refusal' in item) throw item.refusal;
  return item;
}

function formatKeys(items: readonly Item[]): string {
  const shown = items.slice(0, MOST_KEYS_SHOWN).map((item) => show(keyOf(item)));
  return shown.join(', ') + (items.length > shown.length ? ` and ${items.length - shown.length} more` : '');
}

/** The end of a message about something that is no array itself. */
export function offerChoice(listing: Listing): string {
  const arrays = numericItems(listing);
  return arrays.length === 0 ? 'It holds no numbers.' : `It holds ${formatKeys(arrays)}. ${HOW_TO_CHOOSE}`;
}

export function noSuchKey(name: string, key: string, listing: Listing): PinlaneError {
  return invalidArgument(`${name} has no array ${show(key)}. ${offerChoice(listing)}`);
}

/** The one array of numbers, whatever text and other things lie beside it. */
export function onlyArray(name: string, listing: Listing): StoredArray {
  const { items, isComplete } = listing;
  const arrays = numericItems(listing);
  if (arrays.length > 1) {
    const count = `${isComplete ? '' : 'at least '}${arrays.length}`;
    throw invalidArgument(`${name} holds ${count} arrays: ${formatKeys(arrays)}. ${HOW_TO_CHOOSE}`);
  }
  if (!isComplete) throw unsupportedContent(name, 'more than a listing takes', HOW_TO_CHOOSE);
  if (items.length === 0) throw badFile(name, 'it holds no arrays.');
  if (arrays.length > 0 || items.length === 1) return arrayOf(arrays[0] ?? items[0]!);
  throw unsupportedContent(name, `${formatKeys(items)}, which are not numeric`, 'pinlane info says what they are.');
}

export function checkNoKey(name: string, key: string | undefined): void {
  if (key === undefined) return;
  throw invalidArgument(`${name} holds one array with no name, so the key ${show(key)} selects nothing. Leave it out.`);
}

/** For a format that holds one array and no name. */
export function unnamedArray(name: string, open: () => Promise<StoredArray>): Promise<Catalogue> {
  return Promise.resolve({
    list: async () => ({ items: [await open()], isComplete: true }),
    choose(key) {
      checkNoKey(name, key);
      return open();
    },
  });
}
