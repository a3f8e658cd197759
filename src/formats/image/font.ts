// A font of pen strokes, for the labels of pictures. Capitals are 10 high and small letters 7, with y going up.

export type Point = readonly [x: number, y: number];

const BOWL_LEFT = '5,5 ~4.5,7 2.5,7 ~0,7 0,3.5 ~0,0 2.5,0 ~4.5,0 5,2';
const BOWL_RIGHT = '0,5 ~0.5,7 2.5,7 ~5,7 5,3.5 ~5,0 2.5,0 ~0.5,0 0,2';
const ARCH = '0,4.5 ~0.5,7 3,7 ~5,7 5,4.5 5,0';
const CUP = '0,7 0,2.5 ~0,0 2,0 ~4.5,0 5,2.5 | 5,7 5,0';
const RING = '4,10 ~0,10 0,5 ~0,0 4,0 ~8,0 8,5 ~8,10 4,10';
const LOOP = '0,0 0,10 3,10 ~6,10 6,7 ~6,4 3,4 0,4';

/** Strokes are parted by `|`. A point with `~` bends the line from the one before it to the one after. */
const STROKES: Record<string, string> = {
  ' ': '',
  '0': '2.5,10 ~0,10 0,5 ~0,0 2.5,0 ~5,0 5,5 ~5,10 2.5,10',
  '1': '0.5,8 3,10 3,0 | 0.5,0 5,0',
  '2': '0,8 ~0.5,10 2.5,10 ~5,10 5,7.5 ~5,5.5 0,0 5,0',
  '3': '0,9 ~1,10 2.5,10 ~4.7,10 4.7,7.7 ~4.7,5.3 2,5.3 ~5,5.3 5,2.7 ~5,0 2.5,0 ~1,0 0,1',
  '4': '4,0 4,10 0,3 5.5,3',
  '5': '4.5,10 0.7,10 0.3,5.7 ~5,7 5,3 ~5,0 2.3,0 ~1,0 0,0.8',
  '6': '4.3,10 ~0,10.5 0,4 ~0,0 2.5,0 ~5,0 5,3 ~5,6 2.7,6 ~0.7,6 0,4',
  '7': '0,10 5,10 1.5,0',
  '8': '2.5,5.4 ~0.3,6 0.3,7.8 ~0.3,10 2.5,10 ~4.7,10 4.7,7.8 ~4.7,6 2.5,5.4 ~0,4.6 0,2.5 ~0,0 2.5,0 ~5,0 5,2.5 ~5,4.6 2.5,5.4',
  '9': '0.7,0 ~5,-0.5 5,6 ~5,10 2.5,10 ~0,10 0,7 ~0,4 2.3,4 ~4.3,4 5,6',
  a: '0.5,6.3 ~5,8.2 5,4.5 5,0 | 5,4 ~0,4.3 0,1.8 ~0,0 2,0 ~4,0 5,2',
  b: `0,10 0,0 | ${BOWL_RIGHT}`,
  c: '4.5,6.3 ~4,7 2.7,7 ~0,7 0,3.5 ~0,0 2.7,0 ~4,0 4.5,0.7',
  d: `5,10 5,0 | ${BOWL_LEFT}`,
  e: '0,4 5,4 ~5,7 2.6,7 ~0,7 0,3.5 ~0,0 2.8,0 ~4,0 4.8,0.6',
  f: '1,0 1,8 ~1,10 3.5,10 | 0,7 3,7',
  g: `5,7 5,0 ~5,-3 2.5,-3 ~1.3,-3 0.5,-2.4 | ${BOWL_LEFT}`,
  h: `0,10 0,0 | ${ARCH}`,
  i: '0,7 0,0 | 0,10 0,9.6',
  j: '1,7 1,-1.5 ~1,-3 -0.5,-3 | 1,10 1,9.6',
  k: '0,10 0,0 | 4.3,7 0,3 | 1.3,4 4.7,0',
  l: '0,10 0,0',
  m: '0,7 0,0 | 0,4.5 ~0.5,7 2.3,7 ~4,7 4,4.5 4,0 | 4,4.5 ~4.5,7 6.3,7 ~8,7 8,4.5 8,0',
  n: `0,7 0,0 | ${ARCH}`,
  o: '2.7,7 ~0,7 0,3.5 ~0,0 2.7,0 ~5.4,0 5.4,3.5 ~5.4,7 2.7,7',
  p: `0,7 0,-3 | ${BOWL_RIGHT}`,
  q: `5,7 5,-3 | ${BOWL_LEFT}`,
  r: '0,7 0,0 | 0,4.5 ~0.7,7 3,7',
  s: '4.2,6.5 ~0,8 0,5.2 ~0,4.2 2.2,3.6 ~4.4,3 4.4,1.8 ~4.4,-1 0,0.5',
  t: '1,9 1,2 ~1,0 3.3,0 | 0,7 3.3,7',
  u: CUP,
  v: '0,7 2.5,0 5,7',
  w: '0,7 2,0 4,7 6,0 8,7',
  x: '0,7 5,0 | 5,7 0,0',
  y: '0,7 2.6,0 | 5,7 2.2,-1.2 ~1.6,-3 0.2,-3',
  z: '0,7 4.5,7 0,0 4.5,0',
  µ: `0,7 0,-3 | ${CUP}`,
  A: '0,0 3.5,10 7,0 | 1,3 6,3',
  B: '0,5.3 3,5.3 ~5.5,5.3 5.5,7.7 ~5.5,10 3,10 0,10 0,0 3,0 ~6,0 6,2.7 ~6,5.3 3,5.3',
  C: '7,9 ~6,10 4,10 ~0,10 0,5 ~0,0 4,0 ~6,0 7,1',
  D: '0,0 0,10 2.5,10 ~7,10 7,5 ~7,0 2.5,0 0,0',
  E: '5.5,10 0,10 0,0 5.5,0 | 0,5 5,5',
  F: '5.5,10 0,10 0,0 | 0,5 5,5',
  G: '7,9 ~6,10 4,10 ~0,10 0,5 ~0,0 4,0 ~6,0 7,1 7,5 4,5',
  H: '0,0 0,10 | 6,0 6,10 | 0,5 6,5',
  I: '1,0 1,10 | 0,0 2,0 | 0,10 2,10',
  J: '4,10 4,2.5 ~4,0 2,0 ~0.5,0 0,1.3',
  K: '0,0 0,10 | 6,10 0,4 | 1.8,5.7 6,0',
  L: '0,10 0,0 5,0',
  M: '0,0 0,10 4,1 8,10 8,0',
  N: '0,0 0,10 6,0 6,10',
  O: RING,
  P: LOOP,
  Q: `${RING} | 5,2 8,-1`,
  R: `${LOOP} | 3,4 6,0`,
  S: '5.5,9.3 ~4.5,10 3,10 ~0,10 0,7.5 ~0,5.8 3,5.1 ~6,4.4 6,2.5 ~6,0 3,0 ~1,0 0,0.8',
  T: '0,10 6,10 | 3,10 3,0',
  U: '0,10 0,3 ~0,0 3,0 ~6,0 6,3 6,10',
  V: '0,10 3.5,0 7,10',
  W: '0,10 2.5,0 5,10 7.5,0 10,10',
  X: '0,10 6,0 | 6,10 0,0',
  Y: '0,10 3,5 6,10 | 3,5 3,0',
  Z: '0,10 6,10 0,0 6,0',
  '.': '0,0 0,0.5',
  ',': '1,0.7 0,-2',
  ':': '0,0 0,0.5 | 0,6 0,6.5',
  '-': '0,4 3,4',
  '\u2212': '0,4 6,4',
  '+': '0,4 6,4 | 3,1 3,7',
  '=': '0,3 6,3 | 0,6 6,6',
  _: '0,-2 5,-2',
  '/': '0,-1 4,10',
  '(': '2.5,11 ~-2,4.5 2.5,-2',
  ')': '0,11 ~4.5,4.5 0,-2',
  '[': '2,11 0,11 0,-2 2,-2',
  ']': '0,11 2,11 2,-2 0,-2',
};
/** Stands for every other character. */
const BOX = '0,0 0,8 5,8 5,0 0,0';
const LINES_IN_A_BEND = 6;
const GAP = 2.3;
const SPACE = 2;

function pointOf(word: string): Point {
  return word.replace('~', '').split(',').map(Number) as [number, number];
}

function bend(from: Point, by: Point, to: Point): Point[] {
  return Array.from({ length: LINES_IN_A_BEND - 1 }, (_, index) => {
    const t = (index + 1) / LINES_IN_A_BEND;
    const along = (axis: 0 | 1): number => (1 - t) ** 2 * from[axis] + 2 * t * (1 - t) * by[axis] + t ** 2 * to[axis];
    return [along(0), along(1)];
  });
}

function flatten(stroke: string): Point[] {
  const words = stroke.split(' ').filter(Boolean);
  return words.flatMap((word, at) =>
    word.startsWith('~') ? bend(pointOf(words[at - 1]!), pointOf(word), pointOf(words[at + 1]!)) : [pointOf(word)],
  );
}

/** A line of text from the origin to the right, as chains of points. */
export function strokesOf(text: string): { strokes: Point[][]; width: number } {
  const strokes: Point[][] = [];
  let left = 0;
  for (const character of text) {
    const glyph = (STROKES[character] ?? BOX).split('|').map(flatten);
    strokes.push(...glyph.map((stroke) => stroke.map(([x, y]): Point => [left + x, y])));
    // A whole step keeps upright strokes on single columns of pixels.
    left += Math.round(GAP + Math.max(character === ' ' ? SPACE : 0.5, ...glyph.flat().map(([x]) => x)));
  }
  return { strokes, width: Math.max(0, left - GAP) };
}
