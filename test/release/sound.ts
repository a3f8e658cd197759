import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { wav } from '../formats/wav-samples.js';
import { scratchFolder } from '../support/environment.js';

/** The path of a new WAV file, with a second of silence at 8 kHz. */
export function soundFile() {
  const path = join(scratchFolder(), 'sound.wav');
  writeFileSync(path, wav(Buffer.alloc(16_000), { channels: 1 }));
  return path;
}
