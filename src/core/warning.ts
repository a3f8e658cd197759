const alreadyGiven = new Set<string>();

/** Emits a `PinlaneWarning` on the process, once for each `topic` within `given` (by default, the whole process). */
export function warnOnce(topic: string, message: string, given: Set<string> = alreadyGiven): void {
  if (given.has(topic)) return;
  given.add(topic);
  process.emitWarning(message, 'PinlaneWarning');
}
