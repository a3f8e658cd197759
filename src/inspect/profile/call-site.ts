// Finds the user's line from V8's structured stack, which costs far less than a formatted one.

/** Each frame costs time, and the user's is nearly always this near. */
const NEAR = 9;
const FAR = 64;

const holder: { stack?: NodeJS.CallSite[] } = {};
const keepFrames = (_: Error, frames: NodeJS.CallSite[]): NodeJS.CallSite[] => frames;

function framesAbove(callee: (...args: never[]) => unknown, depth: number): NodeJS.CallSite[] {
  // eslint-disable-next-line @typescript-eslint/unbound-method -- it is only put back
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.prepareStackTrace = keepFrames;
  Error.stackTraceLimit = depth;
  try {
    Error.captureStackTrace(holder, callee);
    return holder.stack!;
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
    Error.stackTraceLimit = stackTraceLimit;
  }
}

export class CallSites {
  private readonly libraries = new Set<string>();
  /** For each of the user's files, its lines by position; null for a file that is not the user's. */
  private readonly files = new Map<string, Map<number, number> | null>();

  /** `intern` gives the number of a text. */
  constructor(private readonly intern: (text: string) => number) {}

  addLibrary(folder: string): void {
    this.libraries.add(folder);
  }

  /** The number of the text `file:line` for the user's nearest frame above `callee`; 0 when there is none. */
  find(callee: (...args: never[]) => unknown): number {
    const near = framesAbove(callee, NEAR);
    return this.firstOfUser(near) || (near.length < NEAR ? 0 : this.firstOfUser(framesAbove(callee, FAR)));
  }

  private linesOf(file: string): Map<number, number> | null {
    let lines = this.files.get(file);
    if (lines === undefined) {
      const foreign = file.startsWith('node:') || [...this.libraries].some((folder) => file.startsWith(folder));
      this.files.set(file, (lines = foreign ? null : new Map<number, number>()));
    }
    return lines;
  }

  private firstOfUser(frames: NodeJS.CallSite[]): number {
    for (const frame of frames) {
      const file = frame.getFileName();
      const lines = file ? this.linesOf(file) : null;
      if (!lines) continue;
      const line = frame.getLineNumber() ?? 0;
      let site = lines.get(line);
      if (site === undefined) lines.set(line, (site = this.intern(`${file!}:${line}`)));
      return site;
    }
    return 0;
  }
}
