import { checkChoice } from '../core/arguments.js';
import { checkSignal } from '../core/callbacks.js';
import { POLICIES, type Policy } from '../transfer/policy.js';

export interface CopyOptions {
  /** The path to take; `auto` by default. One that cannot serve this memory is refused with the reason. */
  policy?: Policy;
  /** Stops the copy. It then rejects with the signal's reason, and the target may be partly written. */
  signal?: AbortSignal;
}

export function checkCopyOptions({ policy = 'auto', signal }: CopyOptions): { policy: Policy; signal?: AbortSignal } {
  checkSignal(signal);
  return { policy: checkChoice('policy', policy, POLICIES), signal };
}
