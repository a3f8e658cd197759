// Times queued work with CUDA events, on the host's clock. Events are read long after they were recorded, so timing
// never makes a program wait for its work.
import type { Interval, Timing } from '../../core/trace.js';
import type { Card } from './card.js';
import { STATUS } from './driver.js';

const STREAM_NON_BLOCKING = 1;
const EVENT_WITH_TIMING = 0;
/** Elapsed times are single precision, and the two clocks drift apart. */
const ANCHOR_LASTS_MS = 1000;
const ANCHOR_TRIES = 3;
/** A stream can share a hardware queue with a busy one. A reading this late says little about the clock. */
const ANCHOR_PATIENCE_MS = 0.1;
/** Events of work whose times nobody asks for are taken back once this many are out. */
const RECYCLE_FROM = 8192;

/** An event whose time on the host's clock is known. */
interface Anchor {
  readonly event: number;
  readonly at: number;
  users: number;
}

interface Lap {
  readonly anchor: Anchor;
  readonly queuedAt: number;
  readonly events: readonly [number, number];
  interval?: Interval;
}

const stopwatches = new WeakMap<Card, Stopwatch>();
const elapsed = new Float32Array(new ArrayBuffer(4));

/** One for each card, so that all its streams are on one clock. */
export class Stopwatch {
  private holders = 0;
  private readonly idleStream: number;
  private readonly created: number[] = [];
  private readonly spare: number[] = [];
  private readonly unread = new Set<Lap>();
  private anchor: Anchor | undefined;
  private anchoredAt = -Infinity;

  static retain(card: Card): Stopwatch {
    const stopwatch = stopwatches.get(card) ?? new Stopwatch(card);
    stopwatches.set(card, stopwatch);
    stopwatch.holders++;
    return stopwatch;
  }

  private constructor(private readonly card: Card) {
    this.idleStream = card.read('cuStreamCreate', STREAM_NON_BLOCKING);
  }

  release(): void {
    if (--this.holders > 0) return;
    for (const lap of this.unread) this.read(lap);
    this.unread.clear();
    for (const event of this.created) this.card.undo('cuEventDestroy_v2', event);
    this.card.undo('cuStreamDestroy_v2', this.idleStream);
    stopwatches.delete(this.card);
  }

  /** Calls `work`, which queues on `stream`, between two events. */
  time(stream: number, work: () => void): Timing {
    if (this.unread.size >= RECYCLE_FROM) for (const lap of this.unread) if (!this.read(lap)) break;
    if (performance.now() - this.anchoredAt > ANCHOR_LASTS_MS) this.renewAnchor();
    const queuedAt = performance.now();
    const start = this.record(stream);
    work();
    const lap: Lap = { anchor: this.anchor!, queuedAt, events: [start, this.record(stream)] };
    lap.anchor.users++;
    this.unread.add(lap);
    return () => this.read(lap);
  }

  private record(stream: number): number {
    let event = this.spare.pop();
    if (event === undefined) this.created.push((event = this.card.read('cuEventCreate', EVENT_WITH_TIMING)));
    this.card.call('cuEventRecord', event, stream);
    return event;
  }

  /** An event on an idle stream happens between its call and its answer. The quickest of a few says when. */
  private renewAnchor(): void {
    let quickest = this.anchor ? ANCHOR_PATIENCE_MS : Infinity;
    for (let tries = 0; tries < ANCHOR_TRIES; tries++) {
      const askedAt = performance.now();
      const event = this.record(this.idleStream);
      if (!this.anchor) this.card.call('cuEventSynchronize', event);
      let waiting = true;
      while (waiting && performance.now() - askedAt < quickest) {
        waiting = this.card.attempt('cuEventQuery', event) === STATUS.notReady;
      }
      const took = performance.now() - askedAt;
      if (took >= quickest) {
        this.spare.push(event);
        continue;
      }
      quickest = took;
      if (this.anchor) this.letGo(this.anchor);
      this.anchor = { event, at: askedAt + took / 2, users: 1 };
    }
    this.anchoredAt = performance.now();
  }

  private letGo(anchor: Anchor): void {
    if (--anchor.users === 0) this.spare.push(anchor.event);
  }

  private between(from: number, to: number): number {
    return this.card.driver.raw.cuEventElapsedTime(elapsed, from, to) === STATUS.success ? elapsed[0]! : NaN;
  }

  private read(lap: Lap): Interval | undefined {
    if (!this.unread.has(lap)) return lap.interval;
    const { raw } = this.card.driver;
    const [first, last] = lap.events;
    raw.cuCtxSetCurrent(this.card.context);
    if (raw.cuEventQuery(last) !== STATUS.success) return undefined;
    // The anchor is off by microseconds, and work cannot have begun before it was queued.
    const start = Math.max(lap.queuedAt, lap.anchor.at + this.between(lap.anchor.event, first));
    const end = start + this.between(first, last);
    if (!Number.isNaN(end)) lap.interval = { start, end };
    this.unread.delete(lap);
    this.spare.push(first, last);
    this.letGo(lap.anchor);
    return lap.interval;
  }
}
