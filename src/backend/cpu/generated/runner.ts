// What each thread runs of a generated kernel.
import type { KernelFunctions } from '../../../kernel/cpu/generate.js';
import type { Layout } from '../../../kernel/cpu/layout.js';
import type { Schedule } from '../../../kernel/cpu/schedule.js';
import type { KernelArguments } from '../../kernels.js';
import type { PieceRunner } from '../parallel.js';
import { Arena } from './arena.js';
import { joinShares, reduceShare } from './reduce.js';
import { Traversal } from './traversal.js';

export const RUNNER_URL = import.meta.url;

export interface KernelSetup {
  readonly module: object;
  readonly layout: Layout;
}

export interface KernelJob {
  readonly schedule: Schedule;
  readonly values: KernelArguments;
  /** The one piece that ends a reduction whose bands were cut into shares. */
  readonly joins: boolean;
}

function mapBand(traversal: Traversal, values: KernelArguments, band: number): void {
  traversal.tile.moveToBand(band);
  traversal.read(values);
  traversal.functions.map(traversal.tile.columns);
  traversal.write(values);
}

function scanBand(traversal: Traversal, values: KernelArguments, band: number): void {
  const { tile, functions, schedule } = traversal;
  tile.moveToBand(band);
  functions.restart(tile.columns);
  for (let number = 0; number < schedule.tilesInBand; number++) {
    tile.moveInBand(number);
    traversal.read(values);
    functions.map(tile.rows * tile.columns);
    functions.scan(tile.columns, tile.rows);
    traversal.write(values);
  }
}

/** Only a reduction has more shares than bands. */
const RUN_SHARE = { map: mapBand, reduce: reduceShare, scan: scanBand };

class KernelRunner implements PieceRunner<KernelJob> {
  private readonly traversals = new WeakMap<Schedule, Traversal>();

  constructor(
    private readonly arena: Arena,
    private readonly functions: KernelFunctions,
    private readonly layout: Layout,
  ) {}

  run({ schedule, values, joins }: KernelJob, piece: number): void {
    let traversal = this.traversals.get(schedule);
    if (!traversal) {
      traversal = new Traversal(this.arena, this.functions, this.layout, schedule);
      this.traversals.set(schedule, traversal);
    }
    traversal.begin(values);
    if (joins) {
      joinShares(traversal, values);
      return;
    }
    const { bands, shares, sharesInPiece } = schedule;
    const runShare = RUN_SHARE[this.layout.kind];
    const end = Math.min((piece + 1) * sharesInPiece, bands * shares);
    for (let share = piece * sharesInPiece; share < end; share++) runShare(traversal, values, share);
  }

  release(): void {
    this.arena.leave();
  }
}

export function startKernel({ module, layout }: KernelSetup): PieceRunner<KernelJob> {
  const { arena, functions } = Arena.admit(module);
  return new KernelRunner(arena, functions, layout);
}
