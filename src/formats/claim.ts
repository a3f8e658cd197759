// Keeps two jobs, in any processes, from writing to one name. Each puts a file of its own into a hidden folder that is
// named after the output, and holds the claim if it then finds no other running job's file there.
import { createHash } from 'node:crypto';
import { chmod, lstat, mkdir, rmdir, stat, utimes, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { invalidArgument, PinlaneError } from '../core/errors.js';
import { markedProcess } from '../core/process-mark.js';
import { systemCode } from './file-errors.js';
import { claimants, newHiddenPath, removeHidden, UNSEEN_CLAIM_MS } from './leftovers.js';

const RENEW_MS = UNSEEN_CLAIM_MS / 12;
/** How long the first of several jobs that start together waits for the others to step back. */
const [LOOKS, LOOK_MS] = [40, 10];
/** With what is added to it, a name must stay within 255 bytes. */
const LONGEST_NAME_BYTES = 200;

/** The output's own name is part of it, so the disk decides whether names that differ in case are one. */
function claimFolderOf(path: string): string {
  const name = basename(path);
  const fits = Buffer.byteLength(name) <= LONGEST_NAME_BYTES;
  return join(dirname(path), `.pinlane-${fits ? name : createHash('sha256').update(name).digest('hex')}.claim`);
}

async function enter(ticket: string): Promise<void> {
  const folder = dirname(ticket);
  for (let tries = 1; ; tries++) {
    try {
      if ((await mkdir(folder, { recursive: true })) !== undefined) {
        // Whoever may write the output may claim it. Some disks have no modes.
        await chmod(folder, (await stat(dirname(folder))).mode).catch(() => undefined);
      }
      if ((await lstat(folder)).isSymbolicLink()) throw new PinlaneError('IO', `${folder} is in the way. Remove it.`);
      await writeFile(ticket, '', { flag: 'wx' });
      return;
    } catch (error) {
      // A job that was leaving has removed the folder. Windows denies access while it is being removed.
      if (!['ENOENT', 'EPERM'].includes(systemCode(error)) || tries === LOOKS) throw error;
      await sleep(LOOK_MS);
    }
  }
}

async function findRival(ticket: string): Promise<string | undefined> {
  const own = basename(ticket);
  for (let looks = 1; ; looks++) {
    const [rival] = (await claimants(dirname(ticket))).filter((name) => name !== own).sort();
    if (rival === undefined || rival < own || looks === LOOKS) return rival;
    await sleep(LOOK_MS);
  }
}

function beingWritten(name: string, rival: string): PinlaneError {
  const { pid, state } = markedProcess(rival);
  const [where, lapse] =
    state === 'unseen'
      ? [' on another host or in a container', ' If that job was killed, the name is free a minute later.']
      : [pid === process.pid ? ', which is this one' : '', ''];
  return invalidArgument(
    `${name} is already being written by process ${pid}${where}. Choose another name, or wait for that to end.${lapse}`,
  );
}

/** Claims the real `path`, which the user calls `name`. Returns what gives it up again, which never fails. */
export async function claimPath(path: string, name: string): Promise<() => Promise<void>> {
  const ticket = newHiddenPath(claimFolderOf(path));
  const renewal = setInterval(() => void utimes(ticket, new Date(), new Date()).catch(() => undefined), RENEW_MS);
  renewal.unref();
  const release = async (): Promise<void> => {
    clearInterval(renewal);
    await removeHidden(ticket);
    await rmdir(dirname(ticket)).catch(() => undefined);
  };
  try {
    await enter(ticket);
    const rival = await findRival(ticket);
    if (rival !== undefined) throw beingWritten(name, rival);
    return release;
  } catch (error) {
    await release();
    throw error;
  }
}
