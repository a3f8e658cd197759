type Fetch = (offset: number, piece: Uint8Array) => Promise<unknown>;

/**
 * The bytes of the newest frame, in case it has to be repeated. They are left where they lie in the spool's ring, so a
 * frame that is never repeated costs no copy.
 */
export class LastFrame {
  private bytes = 0;
  /** Where the frame is in the file, and its pieces in the ring; none once `copy` has them. */
  private position = 0;
  private pieces: Uint8Array[] = [];
  private copy = new Uint8Array(0);

  constructor(private readonly ringBytes: number) {}

  /** Starts a new frame, and gives what fetches its pieces. One that the ring cannot hold whole is copied as it lands. */
  follow(position: number, bytes: number, fetch: Fetch): Fetch {
    [this.position, this.bytes, this.pieces] = [position, bytes, []];
    if (bytes > this.ringBytes) {
      const copy = this.room();
      return (offset, piece) => fetch(offset, piece).then(() => copy.set(piece, offset));
    }
    return (offset, piece) => {
      this.pieces.push(piece);
      return fetch(offset, piece);
    };
  }

  /** Whether the file cannot grow to `end` without overwriting the frame in the ring. */
  isInTheWayOf(end: number): boolean {
    return this.pieces.length > 0 && end - this.position > this.ringBytes;
  }

  /** The frame, out of the ring. All of it must have landed. Empty before the first. */
  save(): Uint8Array {
    const copy = this.room();
    let offset = 0;
    for (const piece of this.pieces.splice(0)) {
      copy.set(piece, offset);
      offset += piece.length;
    }
    return copy;
  }

  private room(): Uint8Array {
    if (this.copy.length < this.bytes) this.copy = new Uint8Array(this.bytes);
    return this.copy.subarray(0, this.bytes);
  }
}
