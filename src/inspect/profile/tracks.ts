import type { Log } from './log.js';

const MOST_OF_A_LANE = 8;

/** The rows of a timeline. A lane, such as a stream, gets more than one where its spans overlap. */
export class Tracks {
  readonly names: string[] = [];
  private readonly ends: number[] = [];
  private readonly lanes = new Map<string, number[]>();

  static laneOfCall(log: Log, id: number): string {
    return `${log.callerOf(id)} ${log.kind(id) === 'wait' ? 'waits' : 'calls'}`.trimStart();
  }

  static laneOfWork(log: Log, id: number): string {
    const device = log.text(id, 'device');
    return `${device.slice(0, `${device} (`.indexOf(' ('))} ${log.text(id, 'stream')}`;
  }

  /** The row for a span. Spans of a lane come in the order of their starts. */
  place(lane: string, from: number, to: number): number {
    if (!this.lanes.has(lane)) this.lanes.set(lane, []);
    const rows = this.lanes.get(lane)!;
    let row = rows.find((candidate) => this.ends[candidate]! <= from) ?? rows[MOST_OF_A_LANE - 1];
    if (row === undefined) rows.push((row = this.names.push(lane) - 1));
    this.ends[row] = Math.max(to, this.ends[row] ?? 0);
    return row;
  }
}
