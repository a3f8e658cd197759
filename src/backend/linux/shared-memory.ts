// Shared pages with no name, which the other process opens through /proc.
import { closeSync, fchmodSync, ftruncateSync, readlinkSync } from 'node:fs';
import koffi from 'koffi';
import type { SharedPages } from '../sharing.js';

interface Calls {
  create(name: string, flags: number): number;
  control(file: number, command: number, argument: number): number;
  map(hint: number, bytes: number, protection: number, flags: number, file: number, offset: number): number | bigint;
  unmap(address: number, bytes: number): number;
}

const CLOSE_ON_EXEC_AND_SEALABLE = 3;
const ADD_SEALS = 1033;
const SEAL_AGAINST_SHRINKING = 2;
const READ_WRITE = 3;
const MAP_SHARED = 1;

let calls: Calls | undefined;

function bindCalls(): Calls {
  const library = koffi.load(null);
  return {
    create: library.func('int memfd_create(str, uint)'),
    control: library.func('int fcntl(int, int, int)'),
    map: library.func('intptr_t mmap(uintptr_t, size_t, int, int, int, long)'),
    unmap: library.func('int munmap(uintptr_t, size_t)'),
  };
}

export function mapSharedPages(bytes: number): SharedPages {
  const system = (calls ??= bindCalls());
  const file = system.create('pinlane-frames', CLOSE_ON_EXEC_AND_SEALABLE);
  try {
    if (file < 0) throw new Error(`memfd_create failed with error ${koffi.errno()}`);
    fchmodSync(file, 0o600);
    ftruncateSync(file, bytes);
    // Reading past the end of a file that the other side has cut would kill this process.
    system.control(file, ADD_SEALS, SEAL_AGAINST_SHRINKING);
    const path = `/proc/${readlinkSync('/proc/self')}/fd/${file}`;
    const address = Number(system.map(0, bytes, READ_WRITE, MAP_SHARED, file, 0));
    if (address === -1) throw new Error(`mmap failed with error ${koffi.errno()}`);
    const close = (): void => {
      system.unmap(address, bytes);
      closeSync(file);
    };
    return { path, address, close };
  } catch (error) {
    if (file >= 0) closeSync(file);
    throw error;
  }
}
