import { FrameChecker } from '../backend/frame-checker.js';
import { checkArgumentCount, checkOptions } from '../core/arguments.js';
import { checkCallback, checkSignal } from '../core/callbacks.js';
import { formatSize } from '../core/size.js';
import { checkPath, OpenFile } from '../formats/open-file.js';
import { Contents, type RecordingInfo } from './contents.js';
import { readHead, readParts, type Head } from './matroska/reader.js';

export interface ScanOptions {
  /** Called as the work moves through the file. */
  onProgress?: (progress: { frames: number; bytes: number; totalBytes: number }) => void;
  signal?: AbortSignal;
}

export interface Verification extends RecordingInfo {
  /** Whether there are no `problems`. A take that was killed is still ok if all its whole frames decode. */
  ok: boolean;
  /** The first few, as sentences. */
  problems: string[];
  damagedFrames: number;
  /** False for a take that was killed or written to a pipe, which `repair` finishes. */
  closed: boolean;
  indexed: boolean;
  /** The part of a frame, or of anything else, at which the file stops. */
  cutBytes: number;
  bytes: number;
}

const MAX_PROBLEMS = 10;

export function checkScanOptions(call: string, options: ScanOptions): void {
  checkOptions(call, options, ['onProgress', 'signal']);
  checkCallback('onProgress', options.onProgress);
  checkSignal(options.signal);
}

async function scan(file: OpenFile, head: Head, checker: FrameChecker, options: ScanOptions): Promise<Verification> {
  const contents = new Contents(head);
  const closed = Number.isFinite(head.claimedSize);
  const found = { problems: [] as string[], damagedFrames: 0, closed, indexed: false, cutBytes: 0, bytes: file.size };
  const report = (problem: string): void => {
    if (found.problems.length < MAX_PROBLEMS) found.problems.push(problem);
  };
  const checks: { frame: string; fault: Promise<string | undefined> }[] = [];
  const settleChecks = async (left: number): Promise<void> => {
    for (const check of checks.splice(0, checks.length - left)) {
      const fault = await check.fault;
      if (fault === undefined) continue;
      found.damagedFrames++;
      report(`${check.frame} is damaged: ${fault}.`);
    }
  };

  if (closed && file.size < head.claimedSize) {
    report(`The file was finished, but its last ${formatSize(head.claimedSize - file.size)} are missing.`);
  }
  let lastTime = -1;
  for await (const part of readParts(file, head)) {
    if (part.kind === 'index') found.indexed = true;
    if (part.kind === 'cut') found.cutBytes = part.bytes;
    if (part.kind === 'unreadable' || (part.kind === 'cut' && file.size >= head.claimedSize)) {
      report(`${formatSize(part.bytes)} from byte ${part.position} on are unreadable.`);
    }
    if (part.kind !== 'block') continue;
    if (contents.isFrame(part)) {
      const frame = `Frame ${contents.frames}, at ${contents.seconds(part.time).toFixed(3)} s,`;
      if (part.time < lastTime) report(`${frame} is earlier than the one before it.`);
      lastTime = part.time;
      checks.push({ frame, fault: checker.findFault(part) });
      await settleChecks(checker.depth);
    }
    contents.add(part);
    options.onProgress?.({ frames: contents.frames, bytes: part.position + part.bytes, totalBytes: file.size });
  }
  await settleChecks(0);
  if (contents.frames === 0) report('The file holds no whole frame.');
  return { ok: found.problems.length === 0, ...contents.describe(), ...found };
}

/**
 * Decodes every frame of a recording, on all cores, and reports what it holds and what is wrong with it. Ut Video has
 * no checksums: this finds damage to the structure and to the coded bits, but not every changed byte.
 */
export async function verify(path: string, options: ScanOptions = {}): Promise<Verification> {
  // eslint-disable-next-line prefer-rest-params -- A rest parameter would declare the extra ones.
  checkArgumentCount('verify', arguments, 2);
  checkScanOptions('verify', options);
  const file = await OpenFile.forReading(checkPath(path), options.signal);
  let checker: FrameChecker | undefined;
  try {
    const head = await readHead(file);
    checker = new FrameChecker(file.path, head.tracks.video.format, file.size);
    return await scan(file, head, checker, options);
  } finally {
    await checker?.close();
    await file.close();
  }
}
