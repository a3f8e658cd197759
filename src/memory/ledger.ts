export type LedgerLine = 'live' | 'cached' | 'plans' | 'workspace';

/** Bytes, with `held = live + cached + plans + workspace` and `total = free + held + context + other`. */
export interface MemoryReport {
  /** The size of the card, or of the host's memory on the CPU. */
  total: number;
  /** What the driver or the OS reports as free. */
  free: number;
  /** All that this device holds. */
  held: number;
  /** Blocks that arrays occupy. */
  live: number;
  /** Freed blocks, kept for reuse or still under queued work. */
  cached: number;
  /** FFT plans and their tables. */
  plans: number;
  /** Scratch, work areas and a recorder's rings. */
  workspace: number;
  /** What the driver took for this process's context, kernels and libraries. On the CPU, the generated kernels. */
  context: number;
  /** The signed remainder: other processes, libraries, and devices opened on the same card. */
  other: number;
  /** What arrays can still get once caches are dropped, within the budget. */
  available: number;
  /** The largest single array that can be had now. */
  largest: number;
  /** The highest `held` so far. */
  peak: number;
  /** The hard cap on `held`. */
  budget: number | null;
  /** Host bytes held for transfers; outside both sums. */
  pinned: number;
}

/** Who holds a device's bytes. Every byte that the pool takes or gives back passes through here. */
export class Ledger {
  readonly lines: Record<LedgerLine, number> = { live: 0, cached: 0, plans: 0, workspace: 0 };
  held = 0;
  peak = 0;

  constructor(readonly budget: number | null) {}

  /** What the budget still allows. */
  get room(): number {
    return (this.budget ?? Infinity) - this.held;
  }

  /** Negative bytes give back. */
  add(line: LedgerLine, bytes: number): void {
    this.lines[line] += bytes;
    this.held += bytes;
    this.peak = Math.max(this.peak, this.held);
  }

  move(from: LedgerLine, to: LedgerLine, bytes: number): void {
    this.lines[from] -= bytes;
    this.lines[to] += bytes;
  }
}
