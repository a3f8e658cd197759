// Which of a take's frames, each with a time of its own, is shown in each period of a constant rate.

/** Frames a second, as a fraction. */
export interface Rate {
  readonly frames: number;
  readonly seconds: number;
}

/** The periods from `first` up to `end`, counted from the start of the take. */
export interface Span {
  readonly first: number;
  readonly end: number;
}

/** The part of a take that is exported, in seconds. */
export interface Cut {
  readonly from: number;
  readonly to: number;
  /** Then no sample is left out, though the last may lie a little past the last frame. */
  readonly toTheEnd: boolean;
}

/** A frame that is shown `count` times running. */
export interface Run<Frame> {
  readonly frame: Frame;
  count: number;
}

/** A take keeps its period in whole nanoseconds. Editors want the fraction that it came from, such as 60000/1001. */
export function rateOf(nanoseconds: number): Rate {
  const fits = ({ frames, seconds }: Rate): boolean => Math.abs((1e9 * seconds) / frames - nanoseconds) < 1;
  const television = { frames: 1000 * Math.round(1.001e9 / nanoseconds), seconds: 1001 };
  if (fits(television) && television.frames % 1001 !== 0) return television;
  for (let seconds = 1; ; seconds++) {
    const rate = { frames: Math.round((1e9 * seconds) / nanoseconds), seconds };
    if (fits(rate) || (seconds >= 10_000 && rate.frames > 0)) return rate;
  }
}

/** The period that starts nearest to a time. */
export function periodAt({ frames, seconds }: Rate, time: number): number {
  return Math.round((time * frames) / seconds);
}

export function startOf({ frames, seconds }: Rate, period: number): number {
  return (period * seconds) / frames;
}

/**
 * A frame belongs to the period that starts nearest to it, and of several there the nearest is shown. A period without
 * one holds the last frame before it, and the first frame also fills what lies before it. `frames` are in order.
 */
export function schedule<Frame extends { readonly seconds: number }>(
  frames: readonly Frame[],
  rate: Rate,
  { first, end }: Span,
): Run<Frame>[] {
  const runs: Run<Frame>[] = [];
  let next = 0;
  for (let period = first; period < end; period++) {
    const distance = ({ seconds }: Frame): number => Math.abs(seconds - startOf(rate, period));
    let nearest: Frame | undefined;
    for (let frame; (frame = frames[next]) && periodAt(rate, frame.seconds) <= period; next++) {
      if (periodAt(rate, frame.seconds) < period) continue;
      if (!nearest || distance(frame) <= distance(nearest)) nearest = frame;
    }
    const frame = nearest ?? frames[Math.max(0, next - 1)]!;
    const last = runs.at(-1);
    if (last?.frame === frame) last.count++;
    else runs.push({ frame, count: 1 });
  }
  return runs;
}
