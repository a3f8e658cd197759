import { setImmediate as nextTurn } from 'node:timers/promises';
import { openMailbox } from '../../backend/shared-memory.js';
import { checkArgumentCount } from '../../core/arguments.js';
import { PinlaneError } from '../../core/errors.js';
import { warnOnce } from '../../core/warning.js';
import { engineOf, open, type Device } from '../../device/device.js';
import type { Output } from '../../formats/output.js';
import { checkCommand, type ProgramExit } from '../../launch/program.js';
import { Changes } from '../changes.js';
import { claimTake } from '../take-name.js';
import { Director } from './director.js';
import { launchWithShim } from './launch.js';
import { Site } from './site.js';
import { Listener } from './listener.js';
import { noFrameError } from './no-frame.js';
import { checkCaptureOptions, type CaptureSettings, type RecordProgramOptions } from './options.js';
import { Flag, Kind, monotonicSeconds } from './protocol.js';
import { Receiver, type CapturePath } from './receiver.js';
import { Reel, type RecordedFile } from './reel.js';
import { answerControl, type RecorderReport } from './remote-control.js';
import { serve } from './server.js';
import { SideChannel } from './side-channel.js';
import { ProgramSound } from './sound/program-sound.js';
import { soundFiles, Soundtrack } from './sound/soundtrack.js';
import { TakeTime } from './take-time.js';
import { watch } from './watch.js';
import type { Watched } from './watched.js';

export interface ProgramRecording {
  /** One for each split, and for each size that the picture had. */
  files: RecordedFile[];
  frames: number;
  /** Frames that were due, and left out because the recorder was behind. */
  dropped: number;
  /** `readback` once any frame has gone that way. */
  path: CapturePath;
  /** Why the path is `readback`. */
  reason: string | null;
  /** The program's own `exit`, the `limit` of `frames` or `duration`, or an `interrupt` by `signal` or `stop`. */
  ended: 'exit' | 'limit' | 'interrupt';
  /** How the program ended, where it did so by itself. */
  exit: ProgramExit | null;
  /** The id of the program's process, where it was left running. */
  leftRunning?: number;
}

interface Session extends Watched {
  readonly name: string;
  /** A shim that loses its channel for frames frees its ring, and lets the program run on. */
  readonly hangUp: () => void;
}

const WARNINGS = {
  rival: 'A second process presents frames. It is recorded only once the first has ended.',
  liveSound:
    'With --every-frame the picture does not go by the clock, so sound that is played live will drift from it. ' +
    'Leave --every-frame out, or give the sound as a file or through pinlane_audio.',
  lateSound:
    'The program first called pinlane_audio after the take had begun, so a new file begins with that track. ' +
    'Call it once before the first frame, with no samples if need be.',
};

async function follow(session: Session): Promise<ProgramRecording> {
  const { name, program, reel, receiver, settings, director } = session;
  const ending = await watch(session);
  const endedAt = (director.stoppedAt ??= monotonicSeconds());
  session.hangUp();
  if (reel.frames === 0 || ending === 'timeout') throw noFrameError(name, ending, session);
  const reachedFrames = reel.frames >= settings.frames;
  const exit = ending === 'exit' ? program.exit! : null;
  await reel.close(reachedFrames ? 0 : Math.min(reel.time.secondsAt(endedAt), settings.duration)).finally(async () => {
    if (!exit && !settings.leaveRunning) await program.end();
  });
  program.leave();
  const reason = receiver.readbackReason ?? null;
  return {
    files: reel.files,
    frames: reel.frames,
    dropped: receiver.dropped,
    path: reason === null ? 'interop' : 'readback',
    reason,
    ended: ending,
    exit,
    ...(settings.leaveRunning && !exit && program.running && { leftRunning: program.pid }),
  };
}

/** A user who is at work in the program keeps it, even though the recording has failed. */
async function giveUp({ name, program, reel, settings, hangUp }: Session, error: unknown): Promise<never> {
  hangUp();
  await reel.close().catch(() => undefined);
  if (reel.frames === 0 && !settings.leaveRunning) await program.end();
  program.leave();
  if (!program.running || !(error instanceof PinlaneError)) throw error;
  throw new PinlaneError(error.code, `${error.message} ${name} runs on, as process ${program.pid}.`, { cause: error });
}

function reportOf({ program, director, reel }: Session, output: string): RecorderReport {
  const files = reel.files.map(({ path }) => path);
  return { pid: process.pid, programPid: program.pid, output, state: director.state, frames: reel.frames, files };
}

export async function recordOn(
  device: Device,
  output: Output,
  command: readonly string[],
  settings: CaptureSettings,
  options: RecordProgramOptions & { onPause?: (paused: boolean) => void },
): Promise<ProgramRecording> {
  const { everyFrame, fps } = settings;
  const { importer } = engineOf('recordProgram', device).backend;
  const changes = new Changes();
  const onChange = (): void => changes.announce();
  const warned = new Set<string>();
  const warn = (message: string): void => warnOnce(message, message, warned);

  using site = await Site.create();
  const time = new TakeTime(everyFrame ? fps : undefined);
  using sound = await Soundtrack.open(settings.audio, time, !everyFrame);
  if (everyFrame && sound.sources.some(({ live }) => live)) warn(WARNINGS.liveSound);
  const ownSound = new ProgramSound(!everyFrame, (source) => {
    sound.sources.push(source);
    if (time.frames > 0) warn(WARNINGS.lateSound);
  });

  const flags = everyFrame ? Flag.everyFrame : 0;
  const welcome = { kind: Kind.welcome, flags, seconds: 1 / fps, text: importer?.busId };
  const listener = new Listener(welcome, { onChange, onRival: () => warn(WARNINGS.rival) });
  using mailbox = importer && openMailbox(`${site.address}.fd`);
  const reel = new Reel(output, settings, device, time, sound);
  const receiver = new Receiver(reel, device, importer && mailbox && { importer, mailbox }, warn);
  const side = new SideChannel((note) => receiver.note(note), ownSound);
  using frames = await serve(site.address, (socket) => listener.admit(socket));
  // eslint-disable-next-line @typescript-eslint/no-unused-vars -- it is only disposed
  using sideServer = await serve(`${site.address}.side`, (socket) => side.admit(socket));
  let session: Session | undefined = undefined;
  // eslint-disable-next-line @typescript-eslint/no-unused-vars -- it is only disposed
  using controlServer = await serve(site.controlAddress, (socket) => {
    const report = (): RecorderReport => reportOf(session!, output.name);
    void changes.until(() => !!session).then(() => answerControl(socket, director.controls, report));
  });

  const director = new Director(reel, listener, changes, options.onPause);
  if (settings.paused) void director.controls.pause();
  const program = await launchWithShim(site, command, settings.offscreen ?? '', options, onChange);
  const { signal, onStatus, onControl } = options;
  function hangUp(): void {
    receiver.closeRing();
    frames[Symbol.dispose]();
  }
  const parts = { settings, changes, listener, program, receiver, reel, director, side };
  session = { ...parts, name: command[0]!, signal, onStatus, warn, hangUp };
  onChange();
  try {
    if (settings.startAfter !== undefined) director.startAfter(settings.startAfter);
    onControl?.(director.controls);
    return await follow(session);
  } catch (error) {
    return await giveUp(session, error);
  } finally {
    director[Symbol.dispose]();
    // Whoever asked for the stop gets the answer before the connection is cut.
    await nextTurn();
  }
}

/**
 * Runs an OpenGL program on Linux or Windows, through no shell, and records what it presents as `record` would. The first frame
 * replaces a file of that name, and each split or change of size starts a numbered one. A program that fails after its
 * first frame is no error here: see `exit` in the result.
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
  await using claimed = await claimTake(output, { inputs: soundFiles(settings.audio), force: true });
  if (options.device) return await recordOn(options.device, claimed, words, settings, options);
  await using device = await open();
  return await recordOn(device, claimed, words, settings, options);
}
