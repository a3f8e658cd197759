import { PinlaneError, toError, unsupported } from '../core/errors.js';
import { formatSize } from '../core/size.js';
import { warnOnce } from '../core/warning.js';

const DENIED =
  process.platform === 'win32'
    ? 'permission was denied. Check that it is not read-only, and that you have rights to it and to its folder.'
    : 'permission was denied. Check its owner and mode, and those of its folder.';

const SYSTEM_REASONS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file or folder. Check the path.',
  ENOTDIR: 'a part of the path is not a folder. Check the path.',
  EACCES: DENIED,
  EPERM: DENIED,
  EBUSY: 'it is open in another program. Close that program.',
  EROFS: 'the disk is read-only. Choose another folder.',
  ENOSPC: 'the disk is full. Free some space, or choose another disk.',
  EDQUOT: 'the disk quota is used up. Free some space, or choose another disk.',
  EFBIG: 'the file would be larger than this disk or process allows. Choose another disk, or raise the limit.',
};

export function systemCode(error: unknown): string {
  return String((error as NodeJS.ErrnoException | undefined)?.code);
}

/** A failed system call, in the user's terms. */
export function ioError(verb: 'read' | 'write', name: string, cause: unknown): PinlaneError {
  if (cause instanceof PinlaneError) return cause;
  const reason = SYSTEM_REASONS[systemCode(cause)] ?? `${toError(cause).message}.`;
  return new PinlaneError('IO', `Cannot ${verb} ${name}: ${reason}`, { cause });
}

/** Runs file system calls, and words their failure for the user. */
export async function withIo<Result>(
  verb: 'read' | 'write',
  name: string,
  calls: () => Promise<Result>,
): Promise<Result> {
  try {
    return await calls();
  } catch (cause) {
    throw ioError(verb, name, cause);
  }
}

export function badFile(name: string, reason: string, cause?: unknown): PinlaneError {
  return new PinlaneError('BAD_FILE', `Cannot read ${name}: ${reason}`, cause === undefined ? {} : { cause });
}

export function damaged(name: string, symptom: string, cause?: unknown): PinlaneError {
  return badFile(name, `it is damaged (${symptom}). Copy or save it again.`, cause);
}

export function cutShort(name: string, needed: number, present: number): PinlaneError {
  return badFile(
    name,
    `it is cut short: it needs ${formatSize(needed)}, and the last ${formatSize(needed - present)} are missing. ` +
      'Copy or save it again.',
  );
}

/** A sound file whose content is not an array of numbers that we have a dtype for. */
export function unsupportedContent(name: string, content: string, remedy: string): PinlaneError {
  return unsupported(`Cannot read ${name}: it holds ${content}. ${remedy}`);
}

/** Text and the like, which is passed over in the search for a file's only array. */
export class NotNumeric extends PinlaneError {
  constructor(
    name: string,
    /** In a word or two. */
    readonly kind: string,
    content: string,
    remedy: string,
  ) {
    super('UNSUPPORTED', unsupportedContent(name, content, remedy).message);
  }
}

/** Given at each use of the file, since it may have changed. */
export function warnOfFile(message: string): void {
  warnOnce(message, message, new Set());
}
