// Says why a recording has no frame, and what would give it some.
import { unsupported, type PinlaneError } from '../../core/errors.js';
import { describeExit } from '../../launch/program.js';
import { WHAT_IS_SEEN } from './site.js';
import type { Ending, Watched } from './watched.js';

const MOST_NAMED = 12;

/** Nothing when the program has drawn into no framebuffer. */
export function offscreenAdvice({ side, settings }: Watched): string | undefined {
  const targets = side.targets.filter(({ id }) => id !== null);
  if (targets.length === 0) return undefined;
  const named = targets
    .slice(0, MOST_NAMED)
    .map(({ id, width, height, format }) => `${id!} (${width}x${height} ${format})`);
  const list = `${named.join(', ')}${targets.length > MOST_NAMED ? ' and more, which --list shows' : ''}`;
  if (settings.offscreen)
    return `--offscreen ${settings.offscreen} found no frame in those that it draws into: ${list}.`;
  return `It draws offscreen, into ${list}. Record one with --offscreen ID or --offscreen WxH.`;
}

export function noFrameError(name: string, ending: Ending, watched: Watched): PinlaneError {
  const { program, settings, receiver, director, side } = watched;
  const exited = ending === 'exit' && `${name} ${describeExit(program.exit!)}`;
  if (director.paused) {
    const what = exited || 'The recorder was stopped';
    return unsupported(`${what} while the take was paused before its first frame, so nothing was written.`);
  }
  const what = exited
    ? `${exited} and never presented a frame that could be recorded`
    : `${name} presented no frame ${ending === 'timeout' ? `in ${settings.timeout} s` : 'before it was stopped'}`;
  const onlyWindows = side.targets.length > 0 && 'It draws only into a window. Leave --offscreen out.';
  return unsupported(`${what}. ${receiver.lastNote ?? offscreenAdvice(watched) ?? (onlyWindows || WHAT_IS_SEEN)}`);
}
