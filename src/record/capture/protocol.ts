// The messages of native/shim/protocol.h, which says what each means.

export const Kind = { welcome: 1, refuse: 2, ring: 3, accept: 4, frame: 5, free: 6, retire: 7, note: 8 } as const;
export const Flag = { everyFrame: 1, onGpu: 2, hasAlpha: 4 } as const;
export const MESSAGE_BYTES = 256;
export const STAMPS = 4;

export interface Message {
  readonly kind: number;
  readonly flags: number;
  readonly slot: number;
  readonly width: number;
  readonly height: number;
  readonly dropped: number;
  readonly seconds: number;
  readonly bytes: number;
  readonly stamp: number;
  readonly text: string;
}

export type Reply = Pick<Message, 'kind'> & Partial<Pick<Message, 'flags' | 'slot' | 'seconds' | 'text'>>;

const OFFSET = { seconds: 24, bytes: 32, stamp: 40, text: 44 } as const;

export function readMessage(bytes: Buffer): Message {
  const word = (index: number): number => bytes.readUInt32LE(4 * index);
  return {
    kind: word(0),
    flags: word(1),
    slot: word(2),
    width: word(3),
    height: word(4),
    dropped: word(5),
    seconds: bytes.readDoubleLE(OFFSET.seconds),
    bytes: Number(bytes.readBigUInt64LE(OFFSET.bytes)),
    stamp: bytes.readUInt32LE(OFFSET.stamp),
    text: bytes.toString('utf8', OFFSET.text, MESSAGE_BYTES).split('\0', 1)[0]!,
  };
}

export function writeReply({ kind, flags = 0, slot = 0, seconds = 0, text = '' }: Reply): Buffer {
  const bytes = Buffer.alloc(MESSAGE_BYTES);
  [kind, flags, slot].forEach((word, index) => bytes.writeUInt32LE(word, 4 * index));
  bytes.writeDoubleLE(seconds, OFFSET.seconds);
  bytes.write(text, OFFSET.text);
  return bytes;
}

/** The clock that the shim stamps frames with. */
export function monotonicSeconds(): number {
  return Number(process.hrtime.bigint()) / 1e9;
}
