// Live sound from WASAPI: what an output plays, by loopback, or what an input hears.
import { Readable } from 'node:stream';
import { ComError } from '../backend/windows/com.js';
import { listen, listEndpoints, type Endpoint } from '../backend/windows/wasapi.js';
import { invalidArgument, PinlaneError, toError } from '../core/errors.js';
import { warnOfFile } from '../formats/file-errors.js';
import { floatStream, type WavStream } from '../formats/wav-stream.js';

const FORMAT = { rate: 48000, channels: 2 } as const;
const ANSWER_MS = 10_000;
/** By WASAPI's statuses. */
const REASONS: Readonly<Record<number, string>> = {
  0x80070005: "Windows denies access to it. Allow that under the microphone's privacy settings",
  0x88890004: 'the device was unplugged, or its settings were changed',
  0x8889000a: 'a program has the device to itself. Take that program out of exclusive mode',
  0x88890010: 'the Windows Audio service is not running',
};

const reasonOf = (error: unknown): string =>
  (error instanceof ComError ? REASONS[error.status] : undefined) ?? toError(error).message;

function choicesAmong(endpoints: readonly Endpoint[]): string {
  const names = [...new Set(endpoints.map(({ name }) => `"system:${name}"`))].join(', ');
  return `Give --audio a WAV file${names && `, or one of: ${names}`}.`;
}

function cannotHear(cause: unknown, endpoints: readonly Endpoint[]): PinlaneError {
  const message = `The system's sound cannot be reached: ${reasonOf(cause)}. ${choicesAmong(endpoints)}`;
  return new PinlaneError('IO', message, { cause });
}

function findEndpoints(): Endpoint[] {
  try {
    return listEndpoints();
  } catch (error) {
    throw cannotHear(error, []);
  }
}

/** Resolves once the first samples are there. A device that goes ends the sound, and the take goes on. */
export async function openWindowsSound(source: string | undefined): Promise<WavStream> {
  const endpoints = findEndpoints();
  const chosen = endpoints.find(({ name }) => name === source);
  if (source === undefined ? !endpoints.some(({ isOutput }) => isOutput) : !chosen) {
    const lacking = source === undefined ? 'no output to listen to' : `no source called ${JSON.stringify(source)}`;
    throw invalidArgument(`Windows has ${lacking}. ${choicesAmong(endpoints)}`);
  }
  const others = endpoints.filter((endpoint) => endpoint !== chosen);
  const closing = new AbortController();
  const packets = listen(chosen, FORMAT, closing.signal);
  const timer = setTimeout(() => closing.abort(), ANSWER_MS);
  const first = await packets
    .next()
    .catch((error: unknown) => Promise.reject(cannotHear(error, others)))
    .finally(() => clearTimeout(timer));
  if (first.done) throw cannotHear(new Error(`none came in ${ANSWER_MS / 1000} s`), others);

  async function* from(packet: Buffer): AsyncGenerator<Buffer> {
    try {
      yield packet;
      yield* packets;
    } catch (error) {
      if (!closing.signal.aborted)
        warnOfFile(`The system's sound has stopped: ${reasonOf(error)}. The take goes on without it.`);
    }
  }
  const bytes = Readable.from(from(first.value), { objectMode: false });
  const stream = floatStream(bytes, "the system's sound", FORMAT.rate, FORMAT.channels);
  const close = (): void => {
    closing.abort();
    void packets.return(undefined);
    stream.close();
  };
  return { ...stream, close };
}
