// What an export hands to the writer of one format.
import type { OpenFile } from '../../formats/open-file.js';
import type { SoundTrack } from '../matroska/sound-track.js';
import type { Rate } from './schedule.js';

export interface Material {
  readonly width: number;
  readonly height: number;
  readonly rate: Rate;
  /** One for each frame, in the destination's `encoding`. */
  readonly pictures: AsyncIterable<Uint8Array>;
  readonly sounds: readonly { readonly track: SoundTrack; readonly writeWav: (file: OpenFile) => Promise<void> }[];
  /** Told the bytes so far after each frame. It throws to stop the work. */
  readonly onFrame: (bytes: number) => void;
  /** The last chance to refuse the result. */
  readonly beforePublishing: () => Promise<void>;
  readonly signal: AbortSignal | undefined;
}

/** An output whose names are claimed until it is disposed. */
export interface Destination extends AsyncDisposable {
  readonly encoding: 'png' | 'rgba';
  /** Where the sound goes, if that is not inside the output. */
  readonly soundFiles: string[];
  /** The output appears whole, or not at all. Returns its bytes. */
  write(material: Material): Promise<number>;
}
