// EBML, the syntax of Matroska: an element is an ID, a size, and either a value or more elements.
import { crc32 } from 'node:zlib';
import { joinCrc, type Summed } from '../../core/crc32.js';

export const Id = {
  EBML: 0x1a45dfa3,
  DocType: 0x4282,
  DocTypeVersion: 0x4287,
  DocTypeReadVersion: 0x4285,
  Void: 0xec,
  CRC32: 0xbf,
  Segment: 0x18538067,
  SeekHead: 0x114d9b74,
  Seek: 0x4dbb,
  SeekID: 0x53ab,
  SeekPosition: 0x53ac,
  Info: 0x1549a966,
  TimestampScale: 0x2ad7b1,
  MuxingApp: 0x4d80,
  WritingApp: 0x5741,
  Duration: 0x4489,
  Tracks: 0x1654ae6b,
  TrackEntry: 0xae,
  TrackNumber: 0xd7,
  TrackUID: 0x73c5,
  TrackType: 0x83,
  FlagDefault: 0x88,
  FlagLacing: 0x9c,
  Name: 0x536e,
  Language: 0x22b59c,
  CodecID: 0x86,
  CodecPrivate: 0x63a2,
  DefaultDuration: 0x23e383,
  Video: 0xe0,
  PixelWidth: 0xb0,
  PixelHeight: 0xba,
  Audio: 0xe1,
  SamplingFrequency: 0xb5,
  Channels: 0x9f,
  BitDepth: 0x6264,
  Cluster: 0x1f43b675,
  Timestamp: 0xe7,
  Position: 0xa7,
  PrevSize: 0xab,
  SimpleBlock: 0xa3,
  BlockGroup: 0xa0,
  Block: 0xa1,
  BlockDuration: 0x9b,
  ReferenceBlock: 0xfb,
  DiscardPadding: 0x75a2,
  Cues: 0x1c53bb6b,
  CuePoint: 0xbb,
  CueTime: 0xb3,
  CueTrackPositions: 0xb7,
  CueTrack: 0xf7,
  CueClusterPosition: 0xf1,
  Tags: 0x1254c367,
  Tag: 0x7373,
  Targets: 0x63c0,
  SimpleTag: 0x67c8,
  TagName: 0x45a3,
  TagString: 0x4487,
  Chapters: 0x1043a770,
  Attachments: 0x1941a469,
} as const;

export const UNKNOWN_SIZE = Uint8Array.of(0x01, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff);
/** The longest ID and the longest size. */
export const MAX_HEADER_BYTES = 12;

/** By default, in as few bytes as hold it. */
export function bigEndian(value: number, least = 1): Buffer {
  let length = least;
  while (value >= 256 ** length) length++;
  const bytes = Buffer.alloc(length);
  for (let index = length - 1, rest = value; index >= 0; index--, rest = Math.floor(rest / 256)) {
    bytes[index] = rest % 256;
  }
  return bytes;
}

/** A number whose first byte tells its length. All bits set would mean "unknown", so that takes one byte more. */
export function sizeBytes(value: number, least = 1): Buffer {
  let length = least;
  while (value >= 128 ** length - 1) length++;
  const bytes = bigEndian(value, length);
  bytes[0]! |= 0x80 >> (length - 1);
  return bytes;
}

/** The start of an element, whose last `following` bytes the caller appends. */
export function openElement(id: number, content: Uint8Array[], following: number): Buffer {
  const size = content.reduce((sum, part) => sum + part.length, following);
  return Buffer.concat([bigEndian(id), sizeBytes(size), ...content]);
}

export function element(id: number, ...content: Uint8Array[]): Buffer {
  return openElement(id, content, 0);
}

/** The ID and size of a CRC-32 element, which covers all that follows it in its parent. */
const CRC_OPENING = Buffer.of(Id.CRC32, 0x84);
export const CRC_ELEMENT_BYTES = 6;

/** An element that starts with the CRC-32 of the rest. The caller appends the `following` bytes. */
export function sealedElement(id: number, content: Uint8Array[], following: Summed = { bytes: 0, crc: 0 }): Buffer {
  const known = Buffer.concat(content);
  const crc = Buffer.alloc(4);
  crc.writeUInt32LE(joinCrc(crc32(known), following));
  return openElement(id, [CRC_OPENING, crc, known], following.bytes);
}

/** The CRC-32 with which an element's content starts, if it does. */
export function leadingCrc(content: Buffer): number | undefined {
  const isThere = content.length >= CRC_ELEMENT_BYTES && CRC_OPENING.equals(content.subarray(0, CRC_OPENING.length));
  return isThere ? content.readUInt32LE(CRC_OPENING.length) : undefined;
}

export function failsCrc(content: Buffer): boolean {
  const stated = leadingCrc(content);
  return stated !== undefined && stated !== crc32(content.subarray(CRC_ELEMENT_BYTES));
}

export function uintElement(id: number, value: number): Buffer {
  return element(id, bigEndian(value));
}

export function textElement(id: number, text: string): Buffer {
  return element(id, Buffer.from(text));
}

export function floatElement(id: number, value: number): Buffer {
  const bytes = Buffer.alloc(8);
  bytes.writeDoubleBE(value);
  return element(id, bytes);
}

/** Filler of 2 to 128 bytes in all. */
export function voidElement(bytes: number): Buffer {
  return element(Id.Void, Buffer.alloc(bytes - 2));
}

export function readUint(bytes: Uint8Array): number {
  return bytes.reduce((value, byte) => 256 * value + byte, 0);
}

export function readFloat(bytes: Buffer): number {
  if (bytes.length === 8) return bytes.readDoubleBE();
  return bytes.length === 4 ? bytes.readFloatBE() : 0;
}

export function readText(bytes: Buffer): string {
  return bytes.toString().replace(/\0+$/, '');
}

/** 9 for a first byte of zero, which no ID or size has. */
function markedLength(firstByte: number): number {
  return Math.clz32(firstByte) - 23;
}

export interface Header {
  readonly id: number;
  readonly headerBytes: number;
  /** Infinity when it is unknown. */
  readonly size: number;
}

export function readHeader(bytes: Uint8Array): Header | 'short' | 'invalid' {
  if (bytes.length === 0) return 'short';
  const idLength = markedLength(bytes[0]!);
  if (idLength > 4) return 'invalid';
  if (bytes.length <= idLength) return 'short';
  const sizeLength = markedLength(bytes[idLength]!);
  if (sizeLength > 8) return 'invalid';
  const headerBytes = idLength + sizeLength;
  if (bytes.length < headerBytes) return 'short';
  const mask = 0xff >> sizeLength;
  const digits = Uint8Array.from(bytes.subarray(idLength, headerBytes), (byte, at) => (at === 0 ? byte & mask : byte));
  const unknown = digits.every((byte, at) => byte === (at === 0 ? mask : 0xff));
  return { id: readUint(bytes.subarray(0, idLength)), headerBytes, size: unknown ? Infinity : readUint(digits) };
}

/** The content of each child with this ID, up to the first child that is not whole. */
export function children(content: Buffer | undefined, id: number): Buffer[] {
  const found: Buffer[] = [];
  for (let rest = content; rest;) {
    const header = readHeader(rest);
    if (typeof header === 'string' || header.headerBytes + header.size > rest.length) break;
    if (header.id === id) found.push(rest.subarray(header.headerBytes, header.headerBytes + header.size));
    rest = rest.subarray(header.headerBytes + header.size);
  }
  return found;
}

export function childValue<Value>(
  content: Buffer | undefined,
  id: number,
  read: (bytes: Buffer) => Value,
): Value | undefined {
  const [child] = children(content, id);
  return child && read(child);
}

/** The number in a child, or 0 without one. */
export function uint(content: Buffer | undefined, id: number): number {
  return childValue(content, id, readUint) ?? 0;
}
