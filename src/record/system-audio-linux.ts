// Live sound from PulseAudio or PipeWire, through the command-line clients that come with them.
import { execFile, spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { invalidArgument, PinlaneError } from '../core/errors.js';
import { MiB } from '../core/size.js';
import { warnOfFile } from '../formats/file-errors.js';
import { floatStream, type WavStream } from '../formats/wav-stream.js';

const [RATE, CHANNELS] = [48000, 2];
/** What the server may gather before it hands sound over. Its own choice would be up to two seconds. */
const LATENCY_MS = 10;
const ANSWER_MS = 10_000;
/** PulseAudio's name for what an output plays is the output's with this after it. */
const MONITOR = '.monitor';

interface SoundServer {
  readonly title: string;
  readonly package: string;
  /** Fails where there is no client or no server. */
  sources(): Promise<string[]>;
  /** The command that writes raw floats to its standard output. By default, what the default output plays. */
  recorder(source: string | undefined): string[] | Promise<string[]>;
}

async function ask(program: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { timeout: ANSWER_MS, maxBuffer: 64 * MiB })).stdout;
}

/** Most desktops that run PipeWire answer these clients too. */
const pulseAudio: SoundServer = {
  title: 'PulseAudio',
  package: 'pulseaudio-utils',
  sources: async () =>
    (await ask('pactl', 'list', 'short', 'sources')).split('\n').flatMap((row) => row.split('\t')[1] ?? []),
  recorder: (source = '@DEFAULT_MONITOR@') => [
    ...['parec', `--device=${source}`, '--client-name=pinlane', `--latency-msec=${LATENCY_MS}`],
    ...['--raw', '--format=float32le', `--rate=${RATE}`, `--channels=${CHANNELS}`],
  ],
};

const pipeWire: SoundServer = {
  title: 'PipeWire',
  package: 'pipewire-bin',
  async sources() {
    const objects = JSON.parse(await ask('pw-dump')) as { info?: { props?: Partial<Record<string, string>> } | null }[];
    return objects.flatMap(({ info }) => {
      const { 'media.class': kind = '', 'node.name': name = '' } = info?.props ?? {};
      if (kind === 'Audio/Sink') return name + MONITOR;
      return kind.startsWith('Audio/Source') ? name : [];
    });
  },
  async recorder(source) {
    const isOutput = source === undefined || source.endsWith(MONITOR);
    const target = isOutput ? source?.slice(0, -MONITOR.length) : source;
    // The versions that know this flag write a header without it, and the others refuse it.
    const raw = (await ask('pw-record', '--help')).includes('--raw') ? ['--raw'] : [];
    return [
      ...['pw-record', `--target=${target ?? 'auto'}`, `--latency=${LATENCY_MS}ms`],
      `--properties={ node.name=pinlane stream.capture.sink=${isOutput} }`,
      ...[...raw, '--format=f32', `--rate=${RATE}`, `--channels=${CHANNELS}`, '-'],
    ];
  },
};

async function findServer(): Promise<{ server: SoundServer; sources: string[] }> {
  const reasons: string[] = [];
  for (const server of [pulseAudio, pipeWire]) {
    try {
      return { server, sources: await server.sources() };
    } catch (error) {
      const { code, stderr } = error as { code?: unknown; stderr?: string };
      const said = stderr?.trim().split('\n')[0] ?? '';
      const missing = `its clients are not installed (the package ${server.package})`;
      reasons.push(`${server.title}: ${code === 'ENOENT' ? missing : `no server answers${said && ` (${said})`}`}.`);
    }
  }
  const remedy = "Record in the desktop's own session, or give --audio a WAV file or pipe.";
  throw new PinlaneError('IO', `The system's sound cannot be reached. ${reasons.join(' ')} ${remedy}`);
}

/** Both servers may answer a name that they do not know with the microphone, so it is checked first. */
function checkSource(source: string | undefined, title: string, sources: readonly string[]): void {
  if (source === undefined ? sources.some((name) => name.endsWith(MONITOR)) : sources.includes(source)) return;
  const lacking = source === undefined ? 'no output to listen to' : `no source called ${JSON.stringify(source)}`;
  const choice = sources.map((name) => `system:${name}`).join(', ');
  throw invalidArgument(
    `${title} has ${lacking}. ${choice ? `Choose one of: ${choice}` : 'It has no sources at all.'}`,
  );
}

/** Resolves once the first samples are there. A client that ends early ends the sound, and the take goes on. */
export async function openLinuxSound(source: string | undefined): Promise<WavStream> {
  const { server, sources } = await findServer();
  checkSource(source, server.title, sources);
  const [program, ...args] = await server.recorder(source);
  // In a group of its own, Ctrl-C does not end it before the take has its last sound. It ends with its pipe.
  const client = spawn(program!, args, { detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const ended = new Promise<string>((resolve) => {
    const said = text(client.stderr).catch(() => '');
    client.on('error', ({ message }) => resolve(message));
    client.on('close', () => resolve(said.then((words) => `${program!} ended${words && `: ${words.trim()}`}`)));
  });
  const stream = floatStream(client.stdout, `the sound of ${server.title}`, RATE, CHANNELS);
  let isClosed = false;
  const close = (): void => {
    isClosed = true;
    client.kill('SIGKILL');
    stream.close();
  };

  const timer = setTimeout(close, ANSWER_MS);
  await new Promise((resolve) => client.stdout.once('readable', resolve).once('close', resolve));
  clearTimeout(timer);
  if (client.stdout.readableLength === 0) {
    const reason = client.killed ? `none came in ${ANSWER_MS / 1000} s` : await ended;
    close();
    throw new PinlaneError('IO', `${server.title} gave no sound (${reason}). Check that the source plays.`);
  }
  async function* blocks(): WavStream['blocks'] {
    yield* stream.blocks;
    if (!isClosed)
      warnOfFile(`The sound of ${server.title} has stopped (${await ended}). The take goes on without it.`);
  }
  return { ...stream, blocks: blocks(), close };
}
