// Follows a running program, and decides when its recording is over.
import { setTimeout as sleep } from 'node:timers/promises';
import { needFineTimers } from '../../backend/windows/timers.js';
import type { Presenter } from './listener.js';
import { offscreenAdvice } from './no-frame.js';
import { AT_READBACK, Kind, monotonicSeconds, type Message } from './protocol.js';
import { LATE_FRAME_SECONDS } from './reel.js';
import type { Ending, Watched } from './watched.js';

const TICK_MS = 100;
/** So that 0.1 s at 30 frames a second is three frames, however the division rounds. */
const ROUNDING_SECONDS = 1e-9;
const SUSPICIOUS_SECONDS = 15;

/** The longest that the first frame waits to see what follows it. */
const FIRST_FRAME_SECONDS = { byClock: 0.25, everyFrame: 2 } as const;

/**
 * What a program does just after its first frame can change the take: it may give its first sound, or show that what
 * ended that frame, such as a glFlush while it was setting up, is not how its frames end.
 */
function isTooSoon({ reel, settings, director }: Watched, { inbox, gone }: Presenter, first: Message): boolean {
  if (reel.frames > 0 || first.kind !== Kind.frame || gone || director.stoppedAt !== undefined) return false;
  if (inbox.some(({ kind }) => kind === Kind.retire)) return false;
  const isAlone = inbox.filter(({ kind }) => kind === Kind.frame).length < (first.end < AT_READBACK ? 3 : 2);
  const patience = FIRST_FRAME_SECONDS[settings.everyFrame ? 'everyFrame' : 'byClock'];
  return isAlone && monotonicSeconds() - first.seconds < patience;
}

/** Handles what has come, up to a stop. True when the recording has reached its limit. */
async function readInbox(watched: Watched, report: () => void): Promise<boolean> {
  const { settings, listener, receiver, reel, signal, director } = watched;
  const isPast = (clock: number): boolean => reel.time.secondsAt(clock) >= settings.duration - ROUNDING_SECONDS;
  for (let presenter; (presenter = listener.presenters[0]);) {
    if (signal?.aborted) director.stoppedAt ??= monotonicSeconds();
    const message = presenter.inbox[0];
    if (!message && !presenter.gone) break;
    if (!message) {
      receiver.closeRing();
      listener.presenters.shift();
      continue;
    }
    const isTimed = message.kind === Kind.frame || message.kind === Kind.ring;
    if (isTimed && reel.frames > 0 && isPast(message.seconds)) return true;
    if (isTimed && message.seconds > (director.stoppedAt ?? Infinity)) break;
    if (isTooSoon(watched, presenter, message) || (await receiver.mustWaitFor(presenter, message))) {
      needFineTimers();
      await sleep(1);
      break;
    }
    presenter.inbox.shift();
    await receiver.receive(presenter, message);
    if (reel.frames >= settings.frames) return true;
    report();
  }
  return reel.frames > 0 && isPast(monotonicSeconds() - LATE_FRAME_SECONDS);
}

/** A launcher may exit before the program that it started has drawn anything. */
function hasEnded({ listener, program, reel }: Watched): boolean {
  return listener.presenters.length === 0 && program.exit !== undefined && (reel.frames > 0 || !program.running);
}

export async function watch(watched: Watched): Promise<Ending> {
  const { settings, changes, listener, receiver, reel, director, signal, onStatus, warn } = watched;
  let reportedAt = monotonicSeconds();
  function report(): void {
    const now = monotonicSeconds();
    const status = now - reportedAt >= TICK_MS / 1000 && reel.status;
    if (!status) return;
    reportedAt = now;
    onStatus?.({ ...status, dropped: receiver.dropped });
  }

  let hasWarned = false;
  const ticker = setInterval(() => changes.announce(), TICK_MS);
  try {
    for (;;) {
      const isStopped = signal?.aborted || director.stoppedAt !== undefined;
      if (await readInbox(watched, report)) return 'limit';
      if (isStopped) return 'interrupt';
      if (hasEnded(watched)) return 'exit';
      const waited =
        reel.frames === 0 && !reel.status && !director.paused ? monotonicSeconds() - director.startedAt : 0;
      if (waited > settings.timeout) return 'timeout';
      if (waited > SUSPICIOUS_SECONDS && !hasWarned) {
        hasWarned = true;
        warn(`The program has presented no OpenGL frame yet. ${offscreenAdvice(watched) ?? ''}`.trim());
      }
      await reel.idle(monotonicSeconds(), director.paused);
      report();
      let asked = 0;
      await changes.until(
        () => asked++ > 0 || director.stoppedAt !== undefined || !!listener.presenters[0]?.inbox.length,
      );
    }
  } finally {
    clearInterval(ticker);
  }
}
