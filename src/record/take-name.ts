import { extname } from 'node:path';
import { warnOfFile } from '../formats/file-errors.js';
import type { OutputPathOptions } from '../formats/output-path.js';
import { Output } from '../formats/output.js';

/** What ffmpeg needs besides the name: it would otherwise drop the alpha, or choose colours that few players show. */
const CONVERSION_FLAGS: Readonly<Record<string, string>> = {
  '.mov': '-c:v png -pix_fmt rgba -c:a copy ',
  '.mp4': '-vf "pad=ceil(iw/2)*2:ceil(ih/2)*2" -pix_fmt yuv420p ',
  '.png': '-vsync passthrough -pix_fmt rgba ',
};

/** Claims the name of a recording, and warns where it promises another format. */
export async function claimTake(name: string, options: OutputPathOptions): Promise<Output> {
  const output = await Output.claim(name, options);
  const extension = extname(name).toLowerCase();
  if (extension !== '' && extension !== '.mkv') {
    warnOfFile(
      `${name} will be one Matroska file, whatever its name says. For ${extension}, write take.mkv and convert it: ` +
        `ffmpeg -i take.mkv ${CONVERSION_FLAGS[extension] ?? ''}${JSON.stringify(name)}`,
    );
  }
  return output;
}
