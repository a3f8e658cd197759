// Brings an operand's values for the tile at hand to its plane, or takes them from there.
import { itemSize } from '../../../core/dtype.js';
import { RAW, type Offset, type Plane } from '../../../kernel/cpu/arena.js';
import { elementLoops, routeOf, type Loop, type Route } from '../../../kernel/cpu/route.js';
import type { Strides } from '../../../kernel/description.js';
import type { Address } from '../../address.js';
import { moveBytes } from '../../os.js';
import type { Arena, Move } from './arena.js';
import type { Tile } from './tile.js';
import { copySpaced, type Window } from './windows.js';

/** JavaScript copies a run up to this length sooner than a foreign call starts. */
const SHORT_RUN_BYTES = 96;
/** Runs that lie further apart, in bytes, would need a new window for every few tiles. */
const MOST_SPACING = 1024;

/** Runs the loops from `depth` on. It goes towards the plane, which is their inner side, unless it `writes`. */
function moveElements(
  move: Move,
  loops: readonly Loop[],
  outer: number,
  inner: Offset,
  writes: boolean,
  depth = 0,
): void {
  const rows = loops[depth]!;
  if (depth < loops.length - 2) {
    for (let row = 0; row < rows.count; row++) {
      moveElements(move, loops, outer + row * rows.outer, inner + row * rows.inner, writes, depth + 1);
    }
    return;
  }
  const columns = loops[depth + 1]!;
  if (writes) move(outer, rows.outer, columns.outer, inner, rows.inner, columns.inner, rows.count, columns.count);
  else move(inner, rows.inner, columns.inner, outer, rows.outer, columns.outer, rows.count, columns.count);
}

export class ArrayOperand {
  private readonly size: number;
  private readonly move: Move;
  private readonly routes = new Map<number, Route>();
  /** What the plane holds, so that a broadcast operand is not read again for every tile. */
  private heldAddress = NaN;
  private heldRoute: Route | undefined;

  /** `elements` is the size of the whole walk. */
  constructor(
    private readonly arena: Arena,
    private readonly plane: Plane,
    private readonly strides: Strides,
    private readonly writes: boolean,
    private readonly elements: number,
  ) {
    this.size = itemSize(plane.dtype);
    this.move = arena.tiles[`move${this.size}`]!;
  }

  /** Another kernel may have used the arena, or changed the array. */
  forget(): void {
    this.heldRoute = undefined;
  }

  read(tile: Tile, array: Address): void {
    const route = this.routeFor(tile);
    const address = array + tile.offset(this.strides) * this.size;
    if (route === this.heldRoute && address === this.heldAddress) return;
    this.heldRoute = route;
    this.heldAddress = address;
    this.copyRuns(route, address);
    if (route.moves) moveElements(this.move, route.moves, RAW + route.lead, this.plane.start, false);
  }

  write(tile: Tile, array: Address): void {
    const route = this.routeFor(tile);
    if (route.moves) moveElements(this.move, route.moves, RAW + route.lead, this.plane.start, true);
    this.copyRuns(route, array + tile.offset(this.strides) * this.size);
  }

  private routeFor({ cut, shape }: Tile): Route {
    let route = this.routes.get(cut);
    if (!route) this.routes.set(cut, (route = routeOf(shape, this.strides, this.size, this.writes)));
    return route;
  }

  private copyRuns(route: Route, corner: Address): void {
    const address = corner - route.lead;
    const offset = route.moves ? RAW : this.plane.start;
    if (route.runs.length === 0) this.copyByCall(address, offset, route.runBytes);
    else this.copyAlong(route, 0, address, offset, this.windowFor(route, address));
  }

  private windowFor({ runBytes, runs }: Route, address: Address): Window | undefined {
    if (runBytes > SHORT_RUN_BYTES) return undefined;
    let [low, high, count] = [address, address + runBytes, 1];
    for (const loop of runs) {
      low += Math.min(0, (loop.count - 1) * loop.outer);
      high += Math.max(0, (loop.count - 1) * loop.outer);
      count *= loop.count;
    }
    const walkRuns = (this.elements * this.size) / runBytes;
    return this.arena.windows.over(low, high, high - low > count * MOST_SPACING ? 0 : walkRuns);
  }

  private copyAlong(route: Route, depth: number, address: Address, offset: Offset, window: Window | undefined): void {
    const { runs, runBytes } = route;
    const { count, outer, inner } = runs[depth]!;
    if (depth < runs.length - 1) {
      for (let run = 0; run < count; run++) {
        this.copyAlong(route, depth + 1, address + run * outer, offset + run * inner, window);
      }
    } else if (!window) {
      for (let run = 0; run < count; run++) this.copyByCall(address + run * outer, offset + run * inner, runBytes);
    } else {
      const inArray = { window, offset: address - window.start, step: outer };
      const inArena = { window: this.arena.window, offset, step: inner };
      if (this.writes) copySpaced(inArray, inArena, count, runBytes);
      else copySpaced(inArena, inArray, count, runBytes);
    }
  }

  private copyByCall(address: Address, offset: Offset, bytes: number): void {
    if (this.writes) moveBytes(address, this.arena.address + offset, bytes);
    else moveBytes(this.arena.address + offset, address, bytes);
  }
}

export class CounterOperand {
  private readonly loops = new Map<number, Loop[]>();

  constructor(
    private readonly arena: Arena,
    private readonly plane: Plane,
    private readonly strides: Strides,
  ) {}

  read(tile: Tile): void {
    let loops = this.loops.get(tile.cut);
    if (!loops) this.loops.set(tile.cut, (loops = elementLoops(tile.shape, this.strides, itemSize('int64'))));
    moveElements(this.arena.tiles.count, loops, tile.offset(this.strides), this.plane.start, false);
  }
}
