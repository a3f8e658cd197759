import { FrameChecker } from '../backend/frame-checker.js';
import { checkArgumentCount, checkOptions } from '../core/arguments.js';
import { checkCallback, checkSignal } from '../core/callbacks.js';
import { formatSize } from '../core/size.js';
import type { ByteSource } from '../formats/byte-source.js';
import { checkPath, OpenFile } from '../formats/open-file.js';
import { checkedParts, type CheckedBlock, type Checker } from './checked-parts.js';
import { Contents, type RecordingInfo } from './contents.js';
import { hasChangedHeader } from './matroska/header-check.js';
import { readHead, type Head, type Part } from './matroska/reader.js';

export interface ScanOptions {
  /** Called as the work moves through the file. */
  onProgress?: (progress: { frames: number; bytes: number; totalBytes: number }) => void;
  signal?: AbortSignal;
}

export interface Verification extends RecordingInfo {
  /** Whether there are no `problems`. A take that was killed is still ok if all its whole frames are sound. */
  ok: boolean;
  /** The first few, as sentences. */
  problems: string[];
  damagedFrames: number;
  /** Without them, as in takes of release 0.1.0, a changed byte is found only where it breaks the structure or a frame. */
  checksums: boolean;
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

function describeBlock(block: CheckedBlock, contents: Contents, { tracks }: Head): string {
  const at = `at ${contents.seconds(block.time).toFixed(3)} s`;
  if (contents.isFrame(block)) return block.repeat ? `The repeated picture ${at}` : `Frame ${contents.frames}, ${at},`;
  const track = tracks.audio.findIndex(({ number }) => number === block.track);
  return track < 0 ? `The data ${at}` : `The sound${tracks.audio.length > 1 ? ` of track ${track}` : ''} ${at}`;
}

export async function verifySource(
  file: ByteSource,
  head: Head,
  checker: Checker,
  options: ScanOptions = {},
): Promise<Verification> {
  const contents = new Contents(head);
  const closed = Number.isFinite(head.claimedSize);
  const found = {
    problems: [] as string[],
    damagedFrames: 0,
    checksums: head.isSealed,
    closed,
    cutBytes: 0,
    bytes: file.size,
  };
  const report = (problem: string): void => {
    if (found.problems.length < MAX_PROBLEMS) found.problems.push(problem);
  };

  if (closed && file.size < head.claimedSize) {
    report(`The file was finished, but its last ${formatSize(head.claimedSize - file.size)} are missing.`);
  }
  let lastTime = 0;
  let index: Part | undefined;
  for await (const part of checkedParts(file, head, checker)) {
    if (part.kind === 'index') index = part;
    if (part.kind === 'index' && part.fault) report(`The index is damaged: ${part.fault}.`);
    if (part.kind === 'cut') found.cutBytes = part.bytes;
    if (part.kind === 'unreadable' || (part.kind === 'cut' && file.size >= head.claimedSize)) {
      const after = `after ${contents.seconds(lastTime).toFixed(3)} s`;
      report(`${formatSize(part.bytes)} from byte ${part.position} on are unreadable, ${after}.`);
    }
    if (part.kind !== 'block') continue;
    found.checksums ||= part.cluster !== undefined;
    if (part.fault) report(`${describeBlock(part, contents, head)} is damaged: ${part.fault}.`);
    if (contents.isFrame(part) && part.fault) found.damagedFrames++;
    else if (contents.isFrame(part)) {
      if (part.time < lastTime) report(`${describeBlock(part, contents, head)} is earlier than the one before it.`);
      lastTime = part.time;
    }
    contents.add(part);
    options.onProgress?.({ frames: contents.frames, bytes: part.position + part.bytes, totalBytes: file.size });
  }
  if (contents.frames === 0) report('The file holds no whole frame.');
  // The header also tells where the index is, so other damage would be reported twice.
  if (head.isSealed && found.problems.length === 0 && (await hasChangedHeader(file, head, index))) {
    report('The header is damaged: it is not as it was written.');
  }
  return { ok: found.problems.length === 0, ...contents.describe(), ...found, indexed: index !== undefined };
}

/**
 * Decodes every frame of a recording, on all cores, compares its checksums, and reports what it holds and what is wrong
 * with it. In a take with `checksums`, any changed byte is found.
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
    return await verifySource(file, head, checker, options);
  } finally {
    await checker?.close();
    await file.close();
  }
}
