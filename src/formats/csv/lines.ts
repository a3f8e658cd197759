import { formatSize, MiB } from '../../core/size.js';
import { badFile } from '../file-errors.js';
import type { OpenFile } from '../open-file.js';

const MAX_LINE_LENGTH = 32 * MiB;

/** The lines of a text file, many at a time, whichever system's line ends it has. */
export async function* readLines(file: OpenFile): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  let unfinished = '';
  let endedInReturn = false;
  for await (const chunk of file.chunks(0, file.size)) {
    const text = decoder.decode(chunk, { stream: true });
    const lines = text.slice(endedInReturn && text.startsWith('\n') ? 1 : 0).split(/\r\n|\n|\r/);
    endedInReturn = text.endsWith('\r');
    lines[0] = unfinished + lines[0]!;
    if (lines[0].length > MAX_LINE_LENGTH) {
      const limit = formatSize(MAX_LINE_LENGTH);
      throw badFile(file.name, `one of its lines is longer than ${limit}, the limit. Save the values as a column.`);
    }
    unfinished = lines.pop()!;
    yield lines;
  }
  yield [unfinished + decoder.decode()];
}
