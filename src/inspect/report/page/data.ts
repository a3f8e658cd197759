// What a report hands to the script in its page. Times are seconds.

/** From, to, and a position in `events`. */
export type Span = [number, number, number];

export interface DrawnEvent {
  kind: string;
  name: string;
  site: string;
  array: string;
  route: string;
  bytes: number;
  inCall: number;
  inQueue: number;
  onDevice: number;
  deferredBy: number;
}

export interface MemoryChart {
  device: string;
  times: number[];
  /** The last lies outside the sum of the others. */
  lines: { name: string; bytes: number[] }[];
}

export interface TimelineData {
  seconds: number;
  /** `shade` is the share of each equal stretch of time that is taken by events too many to draw. */
  lanes: { name: string; spans: Span[]; shade: number[] }[];
  events: DrawnEvent[];
  memory: MemoryChart[];
}

export interface SpeedChart {
  id: string;
  sizes: number[];
  series: { name: string; rates: (number | null)[] }[];
}
