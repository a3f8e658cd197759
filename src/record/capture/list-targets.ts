// Runs a program for a while, records nothing, and finds out what it draws into.
import { setTimeout as sleep } from 'node:timers/promises';
import { unsupported } from '../../core/errors.js';
import { describeExit } from '../../launch/program.js';
import { launchWithShim, type LaunchOptions } from './launch.js';
import { Site, WHAT_IS_SEEN } from './site.js';
import type { CaptureSettings } from './options.js';
import { monotonicSeconds } from './protocol.js';
import { serve } from './server.js';
import { SideChannel, type Target } from './side-channel.js';

export const LISTING_SECONDS = 3;
const POLL_MS = 50;

/** `duration` counts from the first target. */
export async function listTargets(
  command: readonly string[],
  { duration, timeout, leaveRunning }: CaptureSettings,
  options: LaunchOptions & { signal: AbortSignal },
): Promise<Target[]> {
  let hint = WHAT_IS_SEEN;
  using site = await Site.create();
  const side = new SideChannel(({ text }) => (hint = `${text}.`));
  // eslint-disable-next-line @typescript-eslint/no-unused-vars -- it is only disposed
  using server = await serve(`${site.address}.side`, (socket) => side.admit(socket));
  const program = await launchWithShim(site, command, 'list', options, () => undefined);
  let [deadline, found] = [monotonicSeconds() + timeout, false];
  for (let running = true; running && !options.signal.aborted && monotonicSeconds() < deadline;) {
    running = program.running;
    await sleep(POLL_MS);
    if (!found && side.targets.length > 0) [deadline, found] = [monotonicSeconds() + duration, true];
  }
  const ending = program.running ? 'has drawn' : `${describeExit(program.exit!)} and drew`;
  if (leaveRunning) program.leave();
  else await program.end();
  if (found) return side.targets;
  throw unsupported(`${command[0]!} ${ending} into no window or framebuffer. ${hint}`);
}
