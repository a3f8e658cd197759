// Listens to one of Windows' outputs or inputs of sound.
import { setTimeout as sleep } from 'node:timers/promises';
import koffi from 'koffi';
import { callWindows } from './calls.js';
import { ComObject, guid, IN_ANY_SERVER } from './com.js';

const ID = {
  enumeratorClass: 'BCDE0395-E52F-467C-8E3D-C4579291692E',
  enumerator: 'A95664D2-9614-4F35-A746-DE8DB63617E6',
  client: '1CB9AD4C-DBFA-4C32-B178-C2F568A703B2',
  capture: 'C8ADBD64-E71E-48A0-A4DE-185C395CD317',
  render: 'F294ACFC-3146-4483-A7BF-ADDCA7C260E2',
  deviceProperties: 'A45C254E-DF1C-4EFD-8020-67D146A850E0',
};
const ENUMERATOR = { list: ['EnumAudioEndpoints', 3], getDefault: ['GetDefaultAudioEndpoint', 4] } as const;
const COLLECTION = { count: ['GetCount', 3], item: ['Item', 4] } as const;
const DEVICE = { activate: ['Activate', 3], properties: ['OpenPropertyStore', 4] } as const;
const PROPERTIES = { get: ['GetValue', 5] } as const;
const CLIENT = {
  initialize: ['Initialize', 3],
  size: ['GetBufferSize', 4],
  queued: ['GetCurrentPadding', 6],
  start: ['Start', 10],
  service: ['GetService', 14],
} as const;
/** Of the services for capturing and for playing alike. */
const BUFFER = { get: ['GetBuffer', 3], release: ['ReleaseBuffer', 4], next: ['GetNextPacketSize', 5] } as const;

const [OUTPUT, INPUT] = [0, 1];
const [ACTIVE, FOR_CONSOLE, READ_ONLY, SHARED] = [1, 0, 0, 0];
const [FRIENDLY_NAME, WIDE_TEXT] = [14, 31];
const [LOOPBACK, CONVERTED] = [0x2_0000, 0x8800_0000];
const SILENT = 2;
const IEEE_FLOAT = 3;
/** Two seconds, in Windows' units, for which the event loop may be busy before sound is lost. */
const BUFFER_LENGTH = 20_000_000;
const POLL_MS = 4;

export interface SoundFormat {
  readonly rate: number;
  readonly channels: number;
}

export interface Endpoint {
  /** As Windows' settings show it. */
  readonly name: string;
  readonly isOutput: boolean;
}

const openEnumerator = (): ComObject => ComObject.create(ID.enumeratorClass, ID.enumerator);

function nameOf(device: ComObject): string {
  using properties = device.open(DEVICE.properties, READ_ONLY);
  const value = new BigUint64Array(3);
  properties.call(PROPERTIES.get, Buffer.concat([guid(ID.deviceProperties), Buffer.of(FRIENDLY_NAME, 0, 0, 0)]), value);
  const name = Number(value[0]! & 0xffffn) === WIDE_TEXT ? (koffi.decode(value[1], 'char16_t', -1) as string) : '';
  callWindows('PropVariantClear', value);
  return name;
}

/** Each device is released when the next is asked for. */
function* devices(): Generator<Endpoint & { device: ComObject }> {
  using enumerator = openEnumerator();
  for (const flow of [OUTPUT, INPUT]) {
    using collection = enumerator.open(ENUMERATOR.list, flow, ACTIVE);
    for (let index = 0; index < collection.count(COLLECTION.count); index++) {
      using device = collection.open(COLLECTION.item, index);
      yield { device, name: nameOf(device), isOutput: flow === OUTPUT };
    }
  }
}

export const listEndpoints = (): Endpoint[] => Array.from(devices(), ({ name, isOutput }) => ({ name, isOutput }));

function activate(endpoint: Endpoint | undefined): ComObject {
  const clientOf = (device: ComObject): ComObject => device.open(DEVICE.activate, guid(ID.client), IN_ANY_SERVER, null);
  if (endpoint) {
    for (const { name, isOutput, device } of devices()) {
      if (name === endpoint.name && isOutput === endpoint.isOutput) return clientOf(device);
    }
    throw new Error('it has gone');
  }
  using enumerator = openEnumerator();
  using device = enumerator.open(ENUMERATOR.getDefault, OUTPUT, FOR_CONSOLE);
  return clientOf(device);
}

/** Windows converts from the device's own format. */
function openService(client: ComObject, service: string, flags: number, { rate, channels }: SoundFormat): ComObject {
  const format = Buffer.alloc(18);
  format.writeUInt16LE(IEEE_FLOAT, 0);
  format.writeUInt16LE(channels, 2);
  format.writeUInt32LE(rate, 4);
  format.writeUInt32LE(4 * channels * rate, 8);
  format.writeUInt16LE(4 * channels, 12);
  format.writeUInt16LE(32, 14);
  client.call(CLIENT.initialize, SHARED, CONVERTED + flags, BUFFER_LENGTH, 0, format, null);
  client.call(CLIENT.start);
  return client.open(CLIENT.service, guid(service));
}

function playSilence(player: ComObject, render: ComObject): void {
  const room = player.count(CLIENT.size) - player.count(CLIENT.queued);
  if (room === 0) return;
  render.call(BUFFER.get, room, new BigUint64Array(1));
  render.call(BUFFER.release, room, SILENT);
}

function readPacket(capture: ComObject, channels: number): Buffer {
  const [address, frames, flags] = [new BigUint64Array(1), new Uint32Array(1), new Uint32Array(1)];
  capture.call(BUFFER.get, address, frames, flags, null, null);
  const bytes = 4 * channels * frames[0]!;
  const isSilent = bytes === 0 || flags[0]! & SILENT;
  const packet = isSilent ? Buffer.alloc(bytes) : Buffer.from(koffi.decode(address[0], 'uint8_t', bytes) as Uint8Array);
  capture.call(BUFFER.release, frames[0]!);
  return packet;
}

/** Gives interleaved floats until `signal` aborts. With no endpoint, it is what the default output plays. */
export async function* listen(
  endpoint: Endpoint | undefined,
  format: SoundFormat,
  signal: AbortSignal,
): AsyncGenerator<Buffer> {
  const isOutput = endpoint?.isOutput ?? true;
  // Loopback gives nothing at all while nothing plays, and the sound would lose its place in time.
  using player = isOutput ? activate(endpoint) : undefined;
  using render = player && openService(player, ID.render, 0, format);
  if (player && render) playSilence(player, render);
  using listener = activate(endpoint);
  using capture = openService(listener, ID.capture, isOutput ? LOOPBACK : 0, format);
  while (!signal.aborted) {
    if (player && render) playSilence(player, render);
    const packets: Buffer[] = [];
    while (capture.count(BUFFER.next) > 0) packets.push(readPacket(capture, format.channels));
    if (packets.length > 0) yield Buffer.concat(packets);
    await sleep(POLL_MS);
  }
}
