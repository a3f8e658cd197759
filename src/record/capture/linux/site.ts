// Where a recorder can be reached: sockets in a folder that only this user can enter.
import { lstatSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { withIo } from '../../../formats/file-errors.js';
import { findLibrary } from '../../../launch/library.js';
import { temporaryParent, WHAT_CAN_BE_ENTERED, withLibrary } from '../../../launch/linux/preload.js';

const PREFIX = 'pinlane-capture-';
const CONTROL = 'control';
const OTHERS_MAY = 0o077;

export const WHAT_IS_SEEN = `pinlane sees GLX and EGL in ${WHAT_CAN_BE_ENTERED}. It does not see Vulkan.`;
export const WHO_CAN_CONTROL = 'A recorder is found only by the user who started it, with the same TMPDIR.';

export class Site implements Disposable {
  /** The shim finds its other addresses by adding to this one. */
  readonly address: string;
  readonly controlAddress: string;

  private constructor(
    private readonly folder: string,
    private readonly shim: string,
  ) {
    this.address = join(folder, 'socket');
    this.controlAddress = join(folder, CONTROL);
  }

  static async create(): Promise<Site> {
    const [shim, parent] = [findLibrary('capture'), temporaryParent()];
    return withIo('write', parent, () => Promise.resolve(new Site(mkdtempSync(join(parent, PREFIX)), shim)));
  }

  /** The variables that put the shim into a program and lead it here. */
  environment(given: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
    const told = { ...given, PINLANE_CAPTURE_LIBRARY: this.shim, PINLANE_CAPTURE_SOCKET: this.address };
    return withLibrary(told, this.shim, this.folder);
  }

  [Symbol.dispose](): void {
    rmSync(this.folder, { recursive: true, force: true });
  }
}

function isOurs(folder: string): boolean {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  return !!stats?.isDirectory() && stats.uid === process.getuid?.() && !(stats.mode & OTHERS_MAY);
}

/** Of this user's recorders. One that was killed leaves its address behind. */
export function controlAddresses(): Promise<string[]> {
  const parent = temporaryParent();
  return withIo('read', parent, () => {
    const folders = readdirSync(parent).flatMap((name) => (name.startsWith(PREFIX) ? join(parent, name) : []));
    return Promise.resolve(folders.filter(isOurs).map((folder) => join(folder, CONTROL)));
  });
}
