// Raw frames from a file descriptor, read straight into one reused buffer. A stream would copy each byte once more.
import { fstatSync, read } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { promisify } from 'node:util';
import { withIo } from '../formats/file-errors.js';
import { isOpenPipe } from '../formats/windows-files.js';

export interface FrameReader extends Disposable {
  /** Fills the buffer and returns its length, or less at the end of the input or once disposed. */
  next(): Promise<number>;
}

function fileReader(descriptor: number, frame: Uint8Array): FrameReader {
  let closed = false;
  return {
    async next() {
      let filled = 0;
      while (filled < frame.length && !closed) {
        const { bytesRead } = await promisify(read)(descriptor, frame, filled, frame.length - filled, null);
        if (bytesRead === 0) break;
        filled += bytesRead;
      }
      return filled;
    },
    [Symbol.dispose]: () => void (closed = true),
  };
}

/** A blocking read of a quiet pipe could not be given up on Ctrl-C. */
function pipeReader(descriptor: number, frame: Uint8Array): FrameReader {
  let filled = 0;
  let wake: (() => void) | undefined;
  const onread = {
    buffer: () => frame.subarray(filled % frame.length),
    callback(bytes: number): boolean {
      if ((filled += bytes) === frame.length) wake?.();
      return filled < frame.length;
    },
  };
  const socket = new Socket({ fd: descriptor, readable: true, writable: false, onread } as SocketConstructorOpts);
  socket.on('error', () => undefined).on('close', () => wake?.());
  return {
    async next() {
      if (filled < frame.length && !socket.closed) {
        await new Promise<void>((resolve) => {
          wake = resolve;
          socket.resume();
        });
      }
      if (socket.errored) throw socket.errored;
      const bytes = filled;
      filled = 0;
      return bytes;
    },
    [Symbol.dispose]: () => void socket.destroy(),
  };
}

export function readFrames(descriptor: number, name: string, frame: Uint8Array): FrameReader {
  const canBeQuiet = isOpenPipe(descriptor) || fstatSync(descriptor).isSocket();
  const reader = (canBeQuiet ? pipeReader : fileReader)(descriptor, frame);
  return { ...reader, next: () => withIo('read', name, () => reader.next()) };
}
