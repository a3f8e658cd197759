// What the computer is playing, or one of its inputs, as live sound for a take.
import { unsupported } from '../core/errors.js';
import { openLinuxSound } from './system-audio-linux.js';
import { openWindowsSound } from './system-audio-windows.js';
import { WavFeed } from './wav-feed.js';

/** Whether the value of `--audio` is `system` or `system:SOURCE`. A file of such a name is given as `./system`. */
export function isSystemAudio(audio: string): boolean {
  return /^system(:|$)/.test(audio);
}

/** Resolves once sound is coming. `system` is what the default output plays, and `system:SOURCE` a source by its name. */
export async function openSystemAudio(audio: string): Promise<WavFeed> {
  const source = audio.slice('system:'.length) || undefined;
  if (process.platform === 'linux') return WavFeed.live(await openLinuxSound(source));
  if (process.platform === 'win32') return WavFeed.live(await openWindowsSound(source));
  throw unsupported(`--audio ${audio} needs Linux or Windows. Give a WAV file, or a pipe that another program fills.`);
}
