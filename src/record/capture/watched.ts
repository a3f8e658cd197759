import type { StartedProgram } from '../../launch/program.js';
import type { Changes } from '../changes.js';
import type { Director } from './director.js';
import type { Listener } from './listener.js';
import type { CaptureSettings, RecordProgramOptions } from './options.js';
import type { Receiver } from './receiver.js';
import type { Reel } from './reel.js';
import type { SideChannel } from './side-channel.js';

export type Ending = 'exit' | 'limit' | 'interrupt' | 'timeout';

/** The parts of a recording that is under way. */
export interface Watched extends Pick<RecordProgramOptions, 'signal' | 'onStatus'> {
  readonly settings: CaptureSettings;
  /** Announces each message and action, and the end of a connection or of the program. */
  readonly changes: Changes;
  readonly listener: Listener;
  readonly side: SideChannel;
  readonly program: StartedProgram;
  readonly receiver: Receiver;
  readonly reel: Reel;
  readonly director: Director;
  readonly warn: (message: string) => void;
}
