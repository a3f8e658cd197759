import { extname } from 'node:path';
import { warnOfFile } from '../formats/file-errors.js';
import type { OutputPathOptions } from '../formats/output-path.js';
import { Output } from '../formats/output.js';

/** ffmpeg's own choice for an MP4 is colours that few players show, and untagged BT.601. */
const CONVERSIONS: Readonly<Record<string, string>> = {
  '.mov': 'pinlane export take.mkv -o take.mov',
  '.png': 'pinlane export take.mkv -o frames/%06d.png',
  '.mp4':
    'ffmpeg -i take.mkv -vf "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709" -pix_fmt yuv420p ' +
    '-colorspace bt709 -color_primaries bt709 -color_trc bt709 take.mp4',
};

/** Claims the name of a recording, and warns where it promises another format. */
export async function claimTake(name: string, options: OutputPathOptions): Promise<Output> {
  const output = await Output.claim(name, options);
  const extension = extname(name).toLowerCase();
  if (extension !== '' && extension !== '.mkv') {
    warnOfFile(
      `${name} will be one Matroska file, whatever its name says. For ${extension}, write take.mkv and convert it with ` +
        (CONVERSIONS[extension] ?? 'ffmpeg.'),
    );
  }
  return output;
}
