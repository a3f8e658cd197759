import { Output } from './output.js';

export async function writeText(path: string, pieces: Iterable<string>): Promise<void> {
  await (await Output.replacing(path)).writeText(pieces);
}
