// The hidden files that a job keeps beside its output. They go when it ends, or after a kill when another job finds them.
import { randomBytes } from 'node:crypto';
import { rmdirSync, rmSync } from 'node:fs';
import { lstat, readdir, rm, rmdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { MARK_PATTERN, markedProcess, ownMark } from '../core/process-mark.js';

const HIDDEN_FILE = new RegExp(`^\\.pinlane-(${MARK_PATTERN.source}-)?[0-9a-f]{12}\\.tmp$`);
const CLAIM_FOLDER = /^\.pinlane-.+\.claim$/s;
/** A job that cannot be seen from here may only be suspended, so its work is left alone for this long. */
const UNSEEN_WORK_MS = 24 * 3600 * 1000;
/** A job renews its claim far more often. One that lapses too soon costs time, and never a result. */
export const UNSEEN_CLAIM_MS = 60 * 1000;
/** Listing a folder takes far less than this for each name, so a loop over many outputs stays linear. */
const REST_MS_PER_NAME = 1;

const ownFiles = new Set<string>();
const nextSweepAt = new Map<string, number>();

function removeOwnFiles(): void {
  for (const path of ownFiles) {
    try {
      rmSync(path, { force: true });
      if (CLAIM_FOLDER.test(basename(dirname(path)))) rmdirSync(dirname(path));
    } catch {
      // The next job in this folder removes what is left.
    }
  }
}

/** A new name in `folder` that says which process made it. A file there goes when this process exits. */
export function newHiddenPath(folder: string): string {
  const path = join(folder, `.pinlane-${ownMark()}-${randomBytes(6).toString('hex')}.tmp`);
  if (ownFiles.add(path).size === 1) process.on('exit', removeOwnFiles);
  return path;
}

/** Never fails. */
export async function removeHidden(path: string): Promise<void> {
  await rm(path, { force: true }).catch(() => undefined);
  if (ownFiles.delete(path) && ownFiles.size === 0) process.off('exit', removeOwnFiles);
}

async function isAbandoned(path: string, unseenMs: number): Promise<boolean> {
  const { state } = markedProcess(basename(path));
  // Only Linux tells a process from a later one with its id, and Windows reuses ids within seconds.
  if (state === 'ended' || (state === 'running' && process.platform === 'linux')) return state === 'ended';
  const changedAt = (await lstat(path).catch(() => undefined))?.mtimeMs ?? 0;
  return Date.now() - changedAt > unseenMs;
}

/** Removes those of the hidden files among `names` whose job is over, and returns the others. */
async function removeAbandoned(folder: string, names: readonly string[], unseenMs: number): Promise<string[]> {
  const inUse = [];
  for (const name of names.filter((each) => HIDDEN_FILE.test(each))) {
    if (await isAbandoned(join(folder, name), unseenMs)) await removeHidden(join(folder, name));
    else inUse.push(name);
  }
  return inUse;
}

/** The jobs that hold or seek a claim, each by the name of its file in the claim's folder. */
export async function claimants(claimFolder: string): Promise<string[]> {
  const names = await readdir(claimFolder);
  const running = await removeAbandoned(claimFolder, names, UNSEEN_CLAIM_MS);
  // One of them was killed, so its work lies beside the claim.
  if (running.length < names.length) nextSweepAt.delete(dirname(claimFolder));
  return running;
}

/** Removes what killed jobs have left in `folder`. Never fails. */
export async function sweepLeftovers(folder: string): Promise<void> {
  for (const [swept, at] of nextSweepAt) if (at <= performance.now()) nextSweepAt.delete(swept);
  if (nextSweepAt.has(folder)) return;
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const files = entries.filter((entry) => entry.isFile()).map(({ name }) => name);
  await removeAbandoned(folder, files, UNSEEN_WORK_MS);
  for (const { name } of entries.filter((entry) => entry.isDirectory() && CLAIM_FOLDER.test(entry.name))) {
    // Only an empty folder can be removed, so a claim that is being made meanwhile is safe.
    await claimants(join(folder, name))
      .then(() => rmdir(join(folder, name)))
      .catch(() => undefined);
  }
  nextSweepAt.set(folder, performance.now() + REST_MS_PER_NAME * entries.length);
}
