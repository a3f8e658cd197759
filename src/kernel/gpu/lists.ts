export function range(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index);
}

/** Cuts a list into `count` lists of one length. */
export function cut<Item>(items: readonly Item[], count: number): Item[][] {
  const size = items.length / count;
  return range(count).map((index) => items.slice(index * size, (index + 1) * size));
}

/** Cuts a list into lists as long as those of `model`. */
export function cutLike<Item>(items: readonly Item[], model: readonly (readonly unknown[])[]): Item[][] {
  const rest = [...items];
  return model.map(({ length }) => rest.splice(0, length));
}
