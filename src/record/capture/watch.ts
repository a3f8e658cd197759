// Follows a running program, and decides when its recording is over.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Program } from '../../launch/program.js';
import type { Changes } from '../changes.js';
import type { Listener } from './listener.js';
import type { CaptureSettings, RecordProgramOptions } from './options.js';
import { Kind, monotonicSeconds } from './protocol.js';
import type { Receiver } from './receiver.js';
import type { Reel } from './reel.js';

export type Ending = 'exit' | 'limit' | 'interrupt' | 'timeout';

export interface Watched extends Pick<RecordProgramOptions, 'signal' | 'onStatus'> {
  readonly settings: CaptureSettings;
  /** Announces each message, and the end of a connection or of the program. */
  readonly changes: Changes;
  readonly listener: Listener;
  readonly program: Program;
  readonly receiver: Receiver;
  readonly reel: Reel;
  readonly warn: (message: string) => void;
}

const TICK_MS = 100;
/** A frame from just before the end may still be on its way. */
const LATE_FRAME_SECONDS = 0.2;
/** So that 0.1 s at 30 frames a second is three frames, however the division rounds. */
const ROUNDING_SECONDS = 1e-9;
const SUSPICIOUS_SECONDS = 15;

/** Handles what has come. True when the recording has reached its limit. */
async function readInbox(
  { settings, listener, receiver, reel, signal }: Watched,
  report: () => void,
): Promise<boolean> {
  const isPast = (clock: number): boolean => reel.secondsAt(clock) >= settings.duration - ROUNDING_SECONDS;
  for (let presenter; (presenter = listener.presenters[0]) && !signal?.aborted;) {
    const message = presenter.inbox[0];
    if (!message && !presenter.gone) break;
    if (!message) {
      receiver.closeRing();
      listener.presenters.shift();
      continue;
    }
    const isTimed = message.kind === Kind.frame || message.kind === Kind.ring;
    if (isTimed && reel.frames > 0 && isPast(message.seconds)) return true;
    if (await receiver.mustWaitFor(presenter, message)) {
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
  const { settings, changes, listener, receiver, reel, signal, onStatus, warn } = watched;
  const startedAt = monotonicSeconds();
  let reportedAt = startedAt;
  function report(): void {
    const now = monotonicSeconds();
    const status = now - reportedAt >= TICK_MS / 1000 && reel.status;
    if (!status) return;
    reportedAt = now;
    onStatus?.({ ...status, dropped: receiver.dropped });
  }

  const ticker = setInterval(() => changes.announce(), TICK_MS);
  try {
    for (;;) {
      if (await readInbox(watched, report)) return 'limit';
      if (signal?.aborted) return 'interrupt';
      if (hasEnded(watched)) return 'exit';
      const waited = reel.frames === 0 && !reel.status ? monotonicSeconds() - startedAt : 0;
      if (waited > settings.timeout) return 'timeout';
      if (waited > SUSPICIOUS_SECONDS) warn('The program has presented no OpenGL frame yet.');
      await reel.idle(monotonicSeconds());
      report();
      let asked = 0;
      await changes.until(() => asked++ > 0 || !!listener.presenters[0]?.inbox.length);
    }
  } finally {
    clearInterval(ticker);
  }
}
