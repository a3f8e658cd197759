// The messages of native/shim/protocol.h, which says what each means.
import type { Socket } from 'node:net';

export const Kind = {
  ...{ welcome: 1, refuse: 2, ring: 3, accept: 4, frame: 5, free: 6, retire: 7, note: 8, state: 9, skip: 10 },
  ...{ target: 11, soundFormat: 12, sound: 13 },
} as const;
export const Flag = { everyFrame: 1, onGpu: 2, hasAlpha: 4, isDeep: 8, paused: 16 } as const;
/** Of `end_kind`. */
export const AT_READBACK = 4;
export const STAMPS = 4;
const MESSAGE_BYTES = 256;

export type Message = ReturnType<typeof readMessage>;
export type Reply = Pick<Message, 'kind'> & Partial<Pick<Message, 'flags' | 'slot' | 'seconds' | 'text'>>;

const OFFSET = { seconds: 24, bytes: 32, stamp: 40, text: 44 } as const;

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- It defines Message.
function readMessage(data: Buffer) {
  const word = (index: number): number => data.readUInt32LE(4 * index);
  const [bytes, stamp] = [Number(data.readBigUInt64LE(OFFSET.bytes)), data.readUInt32LE(OFFSET.stamp)];
  return {
    ...{ kind: word(0), flags: word(1), slot: word(2) },
    ...{ width: word(3), rate: data.readInt32LE(12), end: word(3) },
    ...{ height: word(4), channels: data.readInt32LE(16) },
    ...{ dropped: word(5), seconds: data.readDoubleLE(OFFSET.seconds) },
    ...{ bytes, owner: bytes, stamp, samples: stamp },
    text: data.toString('utf8', OFFSET.text, MESSAGE_BYTES).split('\0', 1)[0]!,
  } as const;
}

/** `payload` is what follows a message of sound. */
export function readMessages(socket: Socket, receive: (message: Message, payload: Buffer) => void): void {
  let unread: Buffer = Buffer.alloc(0);
  socket.on('data', (bytes) => {
    for (unread = Buffer.concat([unread, bytes]); unread.length >= MESSAGE_BYTES;) {
      const message = readMessage(unread);
      const end = MESSAGE_BYTES + (message.kind === Kind.sound ? message.bytes : 0);
      if (unread.length < end) return;
      receive(message, unread.subarray(MESSAGE_BYTES, end));
      unread = unread.subarray(end);
    }
  });
}

export function sendReply(socket: Socket, { kind, flags = 0, slot = 0, seconds = 0, text = '' }: Reply): void {
  const bytes = Buffer.alloc(MESSAGE_BYTES);
  [kind, flags, slot].forEach((word, index) => bytes.writeUInt32LE(word, 4 * index));
  bytes.writeDoubleLE(seconds, OFFSET.seconds);
  bytes.write(text, OFFSET.text);
  if (socket.writable) socket.write(bytes);
}

/** The clock that the shim stamps frames with. */
export function monotonicSeconds(): number {
  return Number(process.hrtime.bigint()) / 1e9;
}
