// The rules that only Windows has for files. On other systems nothing here refuses or waits.
import { constants, fstatSync } from 'node:fs';
import { open, rename } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { systemCode } from './file-errors.js';

const onWindows = process.platform === 'win32';
/** libuv's `UV_FS_O_EXLOCK`, which shares the file with no other handle. */
const EXCLUSIVE = 0x10000000;
/** An antivirus program or the indexer holds a new file for a moment. */
const RETRY_MS = [10, 20, 50, 100, 200, 400, 800];

/** Even a look at such a path is a connection, which uses the pipe up. */
export function isWindowsPipe(path: string): boolean {
  return onWindows && /^[\\/]{2}[.?][\\/]pipe[\\/]/i.test(path);
}

/** On any system. Node's `isFIFO` says no to every pipe on Windows, although the mode is right. */
export function isOpenPipe(descriptor: number): boolean {
  return (fstatSync(descriptor).mode & constants.S_IFMT) === constants.S_IFIFO;
}

/** Node can make such a file, and other programs then cannot open it. What follows a colon would be a hidden stream. */
export function faultInName(name: string): string | undefined {
  if (!onWindows) return undefined;
  const sign = /[<>:"|?*]/.exec(name)?.[0];
  if (sign) return `Windows allows no ${sign} in a file's name`;
  if (/[^.][. ]+$/.test(name)) return "Windows allows no dot or space at the end of a file's name";
  const device = /^(con|prn|aux|nul|com[1-9]|lpt[1-9])(\.|$)/i.exec(name)?.[1];
  return device && `${device} is the name of a device on Windows`;
}

/** Whether a program has the file open, which keeps it from being replaced. */
export async function isOpenElsewhere(path: string): Promise<boolean> {
  if (!onWindows) return false;
  try {
    await (await open(path, constants.O_RDONLY | EXCLUSIVE)).close();
    return false;
  } catch (error) {
    return systemCode(error) === 'EBUSY';
  }
}

/** Fails with `EBUSY` where `to` stays open in another program, which Windows itself calls a lack of permission. */
export async function renameWhenFree(from: string, to: string): Promise<void> {
  for (let tries = 0; ; tries++) {
    try {
      await rename(from, to);
      return;
    } catch (error) {
      if (!onWindows || !['EPERM', 'EACCES', 'EBUSY'].includes(systemCode(error))) throw error;
      if (tries < RETRY_MS.length) await sleep(RETRY_MS[tries]);
      else throw (await isOpenElsewhere(to)) ? Object.assign(error as Error, { code: 'EBUSY' }) : error;
    }
  }
}
