import type { Writable } from 'node:stream';
import { allEnded } from '../backend/fence.js';
import type { FrameEncoder } from '../backend/frame-encoder.js';
import { checkArgumentCount, show } from '../core/arguments.js';
import { invalidArgument } from '../core/errors.js';
import { traceClock, tracer } from '../core/trace.js';
import { engineOf, open, type Device } from '../device/device.js';
import { checkPath } from '../formats/open-file.js';
import type { LinkModel } from './intake.js';
import { checkSettings, type RecordOptions, type Settings } from './options.js';
import { Rings } from './rings.js';
import { openSink, type Destination } from './sink.js';
import { Take } from './take.js';
import { Textures } from './textures.js';

function checkOutput(output: unknown): string | Writable {
  if (typeof output === 'string') return checkPath(output);
  if ((output as Partial<Writable> | null | undefined)?.writable === true) return output as Writable;
  throw invalidArgument(`record writes to a path or to an open Writable stream, not ${show(output)}.`);
}

/** The output is opened last, so that a file which is there already survives any other failure. */
function start(
  output: Destination,
  settings: Settings,
  device: Device,
  ownsDevice: boolean,
  link: LinkModel,
): Promise<Take> {
  const startedAt = traceClock();
  const engine = engineOf('record', device);
  const plan = engine.backend.planEncoder(settings.format);
  const rings = new Rings(engine, settings, plan);
  let encoder: FrameEncoder | undefined;

  async function release(): Promise<void> {
    await encoder?.close();
    rings.release();
    engine.onClose.delete(closeWithDevice);
    if (ownsDevice) await device.close();
  }
  async function closeWithDevice(): Promise<void> {
    await (await started).close();
  }
  async function startParts(): Promise<Take> {
    await allEnded(rings.block.usage.pending());
    encoder = await plan.start(rings.encoderMemory);
    const textures = new Textures(engine, settings.format, plan.textures);
    return new Take({ engine, settings, plan, encoder, rings, textures, link, release, sink: await openSink(output) });
  }

  const started = startParts().catch(async (error: unknown) => {
    await release();
    throw error;
  });
  engine.onClose.add(closeWithDevice);
  if (tracer) engine.traceWait('record', startedAt, started);
  return started;
}

/** `record` to a destination that is known to be one, over a link that may be modelled. */
export async function recordOver(link: LinkModel, output: Destination, options: RecordOptions): Promise<Take> {
  const settings = checkSettings(options);
  const ownsDevice = options.device === undefined;
  const device = options.device ?? (await open());
  try {
    return await start(output, settings, device, ownsDevice, link);
  } catch (error) {
    if (ownsDevice) await device.close();
    throw error;
  }
}

export function recordTo(output: Destination, options: RecordOptions): Promise<Take> {
  return recordOver((_, download) => download, output, options);
}

/**
 * Starts a lossless recording: Ut Video with alpha, and PCM sound, in Matroska. A file is written in place, replacing
 * one of that name unless another job is writing it, and plays at every instant. A stream is ended when the take is.
 * Closing the device closes the take.
 */
export async function record(output: string | Writable, options: RecordOptions): Promise<Take> {
  // eslint-disable-next-line prefer-rest-params -- A rest parameter would declare the extra ones.
  checkArgumentCount('record', arguments, 2);
  return recordTo(checkOutput(output), options);
}
