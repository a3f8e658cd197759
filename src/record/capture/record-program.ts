import { Mailbox } from '../../backend/mailbox.js';
import { checkArgumentCount } from '../../core/arguments.js';
import { PinlaneError } from '../../core/errors.js';
import { warnOnce } from '../../core/warning.js';
import { engineOf, open, type Device } from '../../device/device.js';
import type { Output } from '../../formats/output.js';
import { findLibrary } from '../../launch/library.js';
import { WHAT_CAN_BE_ENTERED, withLibrary } from '../../launch/linux/preload.js';
import { checkCommand, describeExit, Program, type ProgramExit } from '../../launch/program.js';
import { Changes } from '../changes.js';
import { claimTake } from '../take-name.js';
import { Listener } from './listener.js';
import { checkCaptureOptions, type CaptureSettings, type RecordProgramOptions } from './options.js';
import { Flag, Kind, monotonicSeconds } from './protocol.js';
import { Receiver, type CapturePath } from './receiver.js';
import { Reel, type RecordedFile } from './reel.js';
import { Soundtrack } from './soundtrack.js';
import { watch, type Ending, type Watched } from './watch.js';

export interface ProgramRecording {
  /** One for each size that the picture had. */
  files: RecordedFile[];
  frames: number;
  /** Frames that were due, and left out because the recorder was behind. */
  dropped: number;
  /** `readback` once any frame has gone that way. */
  path: CapturePath;
  /** Why the path is `readback`. */
  reason: string | null;
  /** The program's own `exit`, the `limit` of `frames` or `duration`, or an `interrupt` by `signal`. */
  ended: 'exit' | 'limit' | 'interrupt';
  /** How the program ended, where it did so by itself. */
  exit: ProgramExit | null;
}

const WHAT_IS_SEEN = `pinlane sees glXSwapBuffers, eglSwapBuffers and pinlane_frame in ${WHAT_CAN_BE_ENTERED}. It does not see Vulkan.`;

function noFrameError(name: string, ending: Ending, { program, settings, receiver }: Watched): PinlaneError {
  const what =
    ending === 'exit'
      ? `${name} ${describeExit(program.exit!)} and never presented a frame that could be recorded`
      : `${name} presented no frame ${ending === 'timeout' ? `in ${settings.timeout} s` : 'before it was stopped'}`;
  return new PinlaneError('UNSUPPORTED', `${what}. ${receiver.lastNote ?? WHAT_IS_SEEN}`);
}

function letGo({ receiver, listener }: Watched): void {
  receiver.closeRing();
  listener.hangUp();
}

async function follow(name: string, watched: Watched): Promise<ProgramRecording> {
  const { program, reel, receiver, settings } = watched;
  const ending = await watch(watched);
  letGo(watched);
  if (reel.frames === 0 || ending === 'timeout') throw noFrameError(name, ending, watched);
  const reachedFrames = reel.frames >= settings.frames;
  const soundEnd = reachedFrames ? 0 : Math.min(reel.secondsAt(monotonicSeconds()), settings.duration);
  const ended = ending === 'exit' ? undefined : program.end();
  await reel.close(soundEnd).finally(() => ended);
  const reason = receiver.readbackReason ?? null;
  return {
    files: reel.files,
    frames: reel.frames,
    dropped: receiver.dropped,
    path: reason === null ? 'interop' : 'readback',
    reason,
    ended: ending,
    exit: ending === 'exit' ? program.exit! : null,
  };
}

/** A user who is at work in the program keeps it, even though the recording has failed. */
async function giveUp(name: string, watched: Watched, error: unknown): Promise<never> {
  const { program, reel } = watched;
  letGo(watched);
  await reel.close().catch(() => undefined);
  if (reel.frames === 0) await program.end();
  program.leave();
  if (!program.running || !(error instanceof PinlaneError)) throw error;
  throw new PinlaneError(error.code, `${error.message} ${name} runs on, as process ${program.pid}.`, { cause: error });
}

export async function recordOn(
  device: Device,
  output: Output,
  command: readonly string[],
  settings: CaptureSettings,
  { cwd, env = process.env, stdio = 'inherit', signal, onStatus }: RecordProgramOptions,
): Promise<ProgramRecording> {
  const shim = findLibrary('capture');
  const { importer } = engineOf('recordProgram', device).backend;
  const changes = new Changes();
  const onChange = (): void => changes.announce();
  const warned = new Set<string>();
  const warn = (message: string): void => warnOnce(message, message, warned);
  const onRival = (): void => warn('A second process presents frames. It is recorded only once the first has ended.');

  using sound = settings.audio === undefined ? undefined : await Soundtrack.open(settings.audio, !settings.everyFrame);
  const flags = settings.everyFrame ? Flag.everyFrame : 0;
  const welcome = { kind: Kind.welcome, flags, seconds: 1 / settings.fps, text: importer?.busId };
  using listener = await Listener.open(welcome, { onChange, onRival });
  using mailbox = importer && new Mailbox(`${listener.socket}.fd`);
  const told = { ...env, PINLANE_CAPTURE_LIBRARY: shim, PINLANE_CAPTURE_SOCKET: listener.socket };
  // In a group of its own, Ctrl-C reaches the recorder alone, which then ends the program in order.
  const launch = { cwd, stdio, env: withLibrary(told, shim, listener.folder), detached: true };
  const program = await Program.start(command, launch, onChange);
  const reel = new Reel(output, settings, device, sound);
  const receiver = new Receiver(reel, device, importer && mailbox && { importer, mailbox }, warn);
  const watched = { settings, changes, listener, program, receiver, reel, signal, onStatus, warn };
  return await follow(command[0]!, watched).catch((error: unknown) => giveUp(command[0]!, watched, error));
}

/**
 * Runs an OpenGL program on Linux, through no shell, and records what it presents as `record` would. The first frame
 * replaces a file of that name, and each change of size starts a numbered one. A program that fails after its first
 * frame is no error here: see `exit` in the result.
 */
export async function recordProgram(
  output: string,
  command: readonly string[],
  options: RecordProgramOptions = {},
): Promise<ProgramRecording> {
  // eslint-disable-next-line prefer-rest-params -- A rest parameter would declare the extra ones.
  checkArgumentCount('recordProgram', arguments, 3);
  const words = checkCommand(command);
  const settings = checkCaptureOptions(options);
  await using claimed = await claimTake(output, {
    inputs: settings.audio === undefined ? [] : [settings.audio],
    force: true,
  });
  if (options.device) return await recordOn(options.device, claimed, words, settings, options);
  await using device = await open();
  return await recordOn(device, claimed, words, settings, options);
}
