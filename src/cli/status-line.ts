import { formatSize } from '../core/size.js';
import type { TakeStatus } from '../record/take.js';

const TERMINAL_MS = 500;
/** A log gets a new line each time, so it gets few. */
const LOG_MS = 5000;
const CLEAR_LINE = '\r\x1b[K';

/** Keeps `describe`'s text up to date on standard error until disposed. It is told the seconds since its last call. */
export function showStatus(describe: (seconds: number) => string): Disposable {
  const { stderr } = process;
  let shownAt = performance.now();
  function show(): void {
    const now = performance.now();
    const text = describe((now - shownAt) / 1000);
    shownAt = now;
    stderr.write(stderr.isTTY ? CLEAR_LINE + text.slice(0, (stderr.columns || Infinity) - 1) : `${text}\n`);
  }
  const timer = setInterval(show, stderr.isTTY ? TERMINAL_MS : LOG_MS).unref();
  return {
    [Symbol.dispose]() {
      clearInterval(timer);
      if (stderr.isTTY) stderr.write(CLEAR_LINE);
    },
  };
}

/** Below this the buffer holds only the frames that are being encoded, and its ups and downs mean nothing. */
const BACKLOG_FROM = 0.1;

export function describeTake(now: TakeStatus, before: TakeStatus, seconds: number): string {
  const fill = now.buffered / now.buffer;
  const growth = (now.buffered - before.buffered) / seconds;
  const lasts = fill > BACKLOG_FROM && growth > 0 ? (now.buffer - now.buffered) / growth : undefined;
  return [
    `${now.frames} frames`,
    `${((now.frames - before.frames) / seconds).toFixed(1)}/s`,
    formatSize(now.bytes),
    `ratio ${now.ratio.toFixed(2)}`,
    `buffer ${Math.round(100 * fill)}%${lasts === undefined ? '' : ` (full in ${lasts.toFixed(1)} s)`}`,
    `${now.dropped} dropped`,
  ].join('  ');
}

export function showTake(take: { readonly status: TakeStatus }): Disposable {
  let before = take.status;
  return showStatus((seconds) => {
    const text = describeTake(take.status, before, seconds);
    before = take.status;
    return text;
  });
}
