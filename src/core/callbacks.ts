// Options that are first used in the middle of the work, which is too late to find them wrong.
import { show } from './arguments.js';
import { invalidArgument } from './errors.js';

export function checkSignal(signal: unknown): void {
  if (signal === undefined || signal === null || signal instanceof AbortSignal) return;
  throw invalidArgument(`signal must be an AbortSignal, not ${show(signal)}.`);
}

export function checkCallback(name: string, callback: unknown): void {
  if (callback === undefined || callback === null || typeof callback === 'function') return;
  throw invalidArgument(`${name} must be a function, not ${show(callback)}.`);
}
