import type { AudioOptions } from '../../options.js';
import type { WavFeed } from '../../wav-feed.js';

export type Samples = Int16Array | Float32Array;
export type Feed = Pick<WavFeed, 'options' | 'seconds' | 'feed' | 'finish'>;

export interface FirstFrame {
  readonly clock: number;
  readonly programTime: number;
}

/** What fills one track. */
export interface SoundSource extends Disposable {
  /** Whether it plays in real time, whatever the frames do. */
  readonly live: boolean;
  /** There once `options` has answered. */
  readonly feed: Feed | undefined;
  options(): Promise<AudioOptions>;
  /** The second of the feed that goes with the take's first frame. The track begins `elapsed` seconds after that. */
  align(first: FirstFrame, elapsed: number): number | Promise<number>;
  /** Before the first frame: lets what was played before `clock` go by. */
  pass(clock: number, programTime: number): Promise<void>;
}

export const NOWHERE = { audio: (): Promise<void> => Promise.resolve() };
