// The four actions on a take, and the states that they leave it in.

/** Each settles once it has taken effect, and never fails. One that would change nothing does nothing. */
export interface TakeControls {
  /** Starts a take that is paused, or goes on with it. */
  readonly start: () => Promise<void>;
  readonly pause: () => Promise<void>;
  /** Finishes the file, and goes on in a numbered one. */
  readonly split: () => Promise<void>;
  /** Ends the take, and unless `leaveRunning` is set, the program. */
  readonly stop: () => Promise<void>;
}

export const ACTIONS = ['start', 'pause', 'split', 'stop'] as const;
export type Action = (typeof ACTIONS)[number];
export type TakeState = 'recording' | 'paused' | 'stopped';
