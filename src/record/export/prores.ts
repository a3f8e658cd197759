// ProRes 4444 with PCM in a QuickTime file. The user's ffmpeg encodes the frames that we have decoded and checked.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { PinlaneError, toError, unsupported } from '../../core/errors.js';
import { ioError, systemCode } from '../../formats/file-errors.js';
import type { OpenFile } from '../../formats/open-file.js';
import type { OutputPathOptions } from '../../formats/output-path.js';
import { Output } from '../../formats/output.js';
import { createTemporary, discardTemporary } from '../../formats/temporary-file.js';
import { describeExit, type ProgramExit } from '../../launch/program.js';
import type { Destination, Material } from './destination.js';

const WAY_OUT =
  'Install it with `sudo apt install ffmpeg` on Debian or Ubuntu, `winget install ffmpeg` on Windows, or from ' +
  'https://ffmpeg.org/download.html. A PNG sequence (-o frames/%06d.png) needs no other program.';

/** Left to itself, ffmpeg converts by BT.601 and does not say so, and editors then read it as BT.709. */
const TO_BT709 = [
  'scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd+full_chroma_int+full_chroma_inp',
  'format=yuva444p10le',
  'setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=bt709',
].join(',');
const VIDEO = [
  ...['-vf', TO_BT709, '-c:v', 'prores_ks', '-profile:v', '4444', '-vendor', 'apl0'],
  ...['-color_range', 'tv', '-colorspace', 'bt709', '-color_primaries', 'bt709', '-color_trc', 'bt709'],
];
const SOUND_CODECS = { int16: 'pcm_s16le', float32: 'pcm_s24le' };
const SYSTEM_CODES = {
  'No space left on device': 'ENOSPC',
  'Disk quota exceeded': 'EDQUOT',
  'File too large': 'EFBIG',
};

async function checkFfmpeg(): Promise<void> {
  const { stdout } = await promisify(execFile)('ffmpeg', ['-hide_banner', '-encoders']).catch((error: unknown) => {
    const reason =
      systemCode(error) === 'ENOENT' ? 'is not on the PATH' : `does not run (${toError(error).message.trim()})`;
    throw unsupported(`ProRes needs ffmpeg, which ${reason}. ${WAY_OUT}`);
  });
  if (!stdout.includes('prores_ks')) throw unsupported(`ProRes needs an ffmpeg with the encoder prores_ks. ${WAY_OUT}`);
}

function argumentsFor({ width, height, rate, sounds }: Material, wavs: readonly OpenFile[], draft: OpenFile): string[] {
  const frames = [
    '-pixel_format',
    'rgba',
    '-video_size',
    `${width}x${height}`,
    '-framerate',
    `${rate.frames}/${rate.seconds}`,
  ];
  return [
    ...['-nostdin', '-v', 'error', '-xerror', '-y', '-f', 'rawvideo', ...frames, '-i', 'pipe:0'],
    // Three channels that name no speakers would be guessed to be 2.1.
    ...wavs.flatMap(({ path }) => ['-guess_layout_max', '2', '-f', 'wav', '-i', `file:${path}`]),
    ...['-map', '0:v', ...VIDEO],
    ...sounds.flatMap(({ track: { format, name } }, index) => [
      ...['-map', `${index + 1}:a`, `-c:a:${index}`, SOUND_CODECS[format!]],
      ...(name ? [`-metadata:s:a:${index}`, `handler_name=${name.replaceAll('\0', '')}`] : []),
    ]),
    ...['-movflags', '+write_colr', '-f', 'mov', `file:${draft.path}`],
  ];
}

function failure(name: string, exit: ProgramExit, complaint: string): PinlaneError {
  const named = Object.entries(SYSTEM_CODES).find(([words]) => complaint.includes(words))?.[1];
  const code = exit.signal === 'SIGXFSZ' ? 'EFBIG' : named;
  if (code) return ioError('write', name, { code });
  const said = complaint.trim().split('\n').slice(0, 3).join(' ');
  return new PinlaneError('IO', `Cannot write ${name}: ffmpeg ${describeExit(exit)}.${said && ` It said: ${said}`}`);
}

async function encode(material: Material, wavs: readonly OpenFile[], draft: OpenFile): Promise<void> {
  const { pictures, onFrame, signal } = material;
  const ffmpeg = spawn('ffmpeg', argumentsFor(material, wavs, draft), { stdio: ['pipe', 'ignore', 'pipe'] });
  await once(ffmpeg, 'spawn').catch((error: unknown) => {
    throw unsupported(`ProRes needs ffmpeg, which does not run (${toError(error).message}). ${WAY_OUT}`);
  });
  const ended = Promise.all([once(ffmpeg, 'close'), text(ffmpeg.stderr)]);
  const kill = (): void => void ffmpeg.kill('SIGKILL');
  signal?.addEventListener('abort', kill);
  // A broken pipe only says that ffmpeg has ended. Its own words say why.
  ffmpeg.stdin.on('error', () => undefined);
  try {
    let tookAll = true;
    for await (const rgba of pictures) {
      tookAll = !(await new Promise((settle) => ffmpeg.stdin.write(rgba, settle)));
      if (!tookAll) break;
      await draft.refreshSize();
      onFrame(draft.size);
    }
    ffmpeg.stdin.end();
    const [, complaint] = await ended;
    signal?.throwIfAborted();
    const exit = { status: ffmpeg.exitCode, signal: ffmpeg.signalCode };
    // Some versions exit with 0 when the last bytes find no room.
    if (exit.status !== 0 || !tookAll || /Error (writing|closing)/.test(complaint))
      throw failure(draft.name, exit, complaint);
  } finally {
    signal?.removeEventListener('abort', kill);
    kill();
    await ended;
  }
}

export class ProRes implements Destination {
  readonly encoding = 'rgba';
  readonly soundFiles = [];

  private constructor(private readonly output: Output) {}

  static async claim(name: string, options: OutputPathOptions): Promise<ProRes> {
    await checkFfmpeg();
    return new ProRes(await Output.claim(name, options));
  }

  write(material: Material): Promise<number> {
    const { output } = this;
    return output.write(async (draft) => {
      const wavs: OpenFile[] = [];
      try {
        for (const { writeWav } of material.sounds) {
          wavs.push(await createTemporary(output.folder, output.name, 0o600));
          await writeWav(wavs.at(-1)!);
        }
        await encode(material, wavs, draft);
      } finally {
        await Promise.all(wavs.map(discardTemporary));
      }
      await material.beforePublishing();
      await draft.refreshSize();
      return draft.size;
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.output[Symbol.asyncDispose]();
  }
}
