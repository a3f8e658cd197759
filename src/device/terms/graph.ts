// Which arrays have to be made for some results, and what reads each of them.
import { isWhole, nodesOf, readBy, termsOf, type Made, type Source, type Stored, type Term } from './term.js';

type MapSource = Extract<Source, { kind: 'map' }>;

function sourcesRead(terms: readonly Term[]): Set<Source> {
  return new Set([...nodesOf(terms)].flatMap((node) => readBy(node)?.source ?? []));
}

export class Graph {
  /** Each after what it reads. */
  readonly made: Made[] = [];
  /** An undefined reader is the caller. */
  private readonly readers = new Map<Source, (Made | undefined)[]>();

  constructor(results: readonly Stored[]) {
    for (const { source } of results) this.visit(source, undefined);
  }

  private visit(source: Source, reader: Made | undefined): void {
    if (source.kind === 'argument') return;
    if (!this.readers.has(source)) {
      for (const read of sourcesRead(termsOf(source))) this.visit(read, source);
      this.readers.set(source, []);
      this.made.push(source);
    }
    this.readers.get(source)!.push(reader);
  }

  /** Undefined where there are several, or the caller reads it. */
  onlyReader(source: Made): Made | undefined {
    const readers = this.readers.get(source)!;
    return readers.length === 1 ? readers[0] : undefined;
  }

  isOnlyResult(source: Made): boolean {
    return this.readers.get(source)!.every((reader) => reader === undefined);
  }

  /** The map that only finishes a reduction, as a division finishes a mean. It then needs no pass of its own. */
  finisherOf(reduction: Made): MapSource | undefined {
    const reader = this.onlyReader(reduction);
    if (reduction.kind !== 'reduce' || reader?.kind !== 'map') return undefined;
    const fits = (node: Term): boolean =>
      node.kind === 'stored'
        ? node.source === reduction && isWhole(node) && node.dtype === reduction.dtype
        : node.kind !== 'counter' && node.kind !== 'gather';
    return [...nodesOf([reader.term])].every(fits) ? reader : undefined;
  }
}
