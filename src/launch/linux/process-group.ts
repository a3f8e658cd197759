// A program and all that it has started. Linux only.
import { readdirSync, readFileSync } from 'node:fs';

function isRunningIn(group: number, pid: string): boolean {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const [state, , itsGroup] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return Number(itsGroup) === group && state !== 'Z';
  } catch {
    return false;
  }
}

/** False when the group has no process to take it. */
export function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}

/** A process that has ended still takes signals until it is reaped, which in a container may be never. */
export function isGroupRunning(group: number): boolean {
  return signalGroup(group, 0) && readdirSync('/proc').some((name) => /^\d+$/.test(name) && isRunningIn(group, name));
}
