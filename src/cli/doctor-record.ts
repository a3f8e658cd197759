import { InvalidArgumentError, Option, type Command } from 'commander';
import type { PlannedTake } from '../inspect/doctor/recording-trial.js';
import { checkFps, checkFrameSize } from '../record/options.js';
import { parserOf } from './options.js';

const parseTake = parserOf((text): PlannedTake => {
  const parts = /^(\d+)x(\d+)@(.+)$/i.exec(text);
  if (!parts) throw new InvalidArgumentError('It must be WIDTHxHEIGHT@RATE, such as 3840x2160@60.');
  const { width, height } = checkFrameSize(Number(parts[1]), Number(parts[2]));
  return { width, height, fps: checkFps(parts[3]) };
});

export const recordOption = (): Option =>
  new Option('--record <WxH@R>', 'measure whether a take of this size and rate holds, and for how long').argParser(
    parseTake,
  );

export const folderOption = (): Option =>
  new Option('--folder <path>', 'where that take would be written (default: the current folder)');

export function plannedTake(command: Command): PlannedTake | undefined {
  const { record, folder } = command.opts<{ record?: PlannedTake; folder?: string }>();
  if (!record && folder !== undefined) command.error('error: --folder needs --record, such as --record 3840x2160@60.');
  return record && { ...record, folder };
}
