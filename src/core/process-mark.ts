// A name for this process that fits in a file's name, and by which another process can tell whether it still runs.
import { createHash } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';

/** The machine, the process id, and when the process started. */
export const MARK_PATTERN = /([0-9a-f]{8})-(\d+)-(\d+)/;

export interface MarkedProcess {
  readonly pid: number;
  /** `unseen` on another host, in another container, or from before this machine last started. */
  readonly state: 'running' | 'ended' | 'unseen';
}

/** Empty on systems other than Linux. */
function fromProc(read: (path: string, encoding: 'utf8') => string, name: string): string {
  try {
    return read(`/proc/${name}`, 'utf8');
  } catch {
    return '';
  }
}

let knownMachine: string | undefined;

/** Processes with the same machine see each other's ids. */
function machine(): string {
  return (knownMachine ??= createHash('sha256')
    .update(hostname() + fromProc(readFileSync, 'sys/kernel/random/boot_id') + fromProc(readlinkSync, 'self/ns/pid'))
    .digest('hex')
    .slice(0, 8));
}

function statusOf(pid: number): { isZombie: boolean; startTick: string | undefined } {
  const line = fromProc(readFileSync, `${pid}/stat`);
  const fields = line.slice(line.lastIndexOf(')') + 2).split(' ');
  return { isZombie: fields[0] === 'Z', startTick: fields[19] };
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

export function ownMark(): string {
  return `${machine()}-${process.pid}-${statusOf(process.pid).startTick ?? 0}`;
}

/** The process whose mark is part of `text`. Ids are reused, so its start must match too. */
export function markedProcess(text: string): MarkedProcess {
  const [, markedMachine, id, markedTick] = MARK_PATTERN.exec(text) ?? [];
  const pid = Number(id);
  if (markedMachine !== machine()) return { pid, state: 'unseen' };
  const { isZombie, startTick = markedTick } = statusOf(pid);
  return { pid, state: exists(pid) && !isZombie && startTick === markedTick ? 'running' : 'ended' };
}
