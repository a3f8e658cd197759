// The variables that make the loader put a library into a program and its children.
import { symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';

/** LD_PRELOAD is split at the first two, and expands the third. It has no quoting. */
const UNFIT_FOR_PRELOAD = /[\s:$]/;
/** A socket's whole path has 107 bytes at most. */
const LONGEST_PARENT = 70;

export const WHAT_CAN_BE_ENTERED =
  "programs that are linked dynamically, made for this machine's own processor, and neither setuid nor sandboxed";

/** Where to make the private folder of a launch. */
export function temporaryParent(): string {
  const usual = resolve(tmpdir());
  return UNFIT_FOR_PRELOAD.test(usual) || Buffer.byteLength(usual) > LONGEST_PARENT ? '/tmp' : usual;
}

/** `folder` takes a link to the library where its own path cannot stand in LD_PRELOAD. */
export function withLibrary(environment: NodeJS.ProcessEnv, library: string, folder: string): NodeJS.ProcessEnv {
  const preloaded = UNFIT_FOR_PRELOAD.test(library) ? join(folder, basename(library)) : library;
  if (preloaded !== library) symlinkSync(library, preloaded);
  const inFront = (first: string, rest: string | undefined): string => (rest ? `${first}:${rest}` : first);
  return {
    ...environment,
    // First, so that an overlay in front of the picture stays out of a recording.
    LD_PRELOAD: inFront(preloaded, environment['LD_PRELOAD']),
    // AddressSanitizer would refuse to start behind a preloaded library.
    ASAN_OPTIONS: inFront('verify_asan_link_order=0', environment['ASAN_OPTIONS']),
  };
}
