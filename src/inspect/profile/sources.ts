import { readFileSync, statSync } from 'node:fs';
import { SourceMap, type SourceMapPayload } from 'node:module';
import { relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const LONGEST_CODE = 120;

interface Place {
  readonly path: string;
  readonly line: number;
}

function cached<Value>(cache: Map<string, Value>, key: string, make: () => Value): Value {
  if (!cache.has(key)) cache.set(key, make());
  return cache.get(key)!;
}

function readLines(path: string): string[] {
  try {
    return statSync(path).isFile() ? readFileSync(path, 'utf8').split('\n') : [];
  } catch {
    // Evaluated code has no file, and a file may be gone by now.
    return [];
  }
}

/** What finds a line's origin, by the source map that a compiled file names. */
function readSourceMap(path: string, lines: string[]): ((line: number) => Place | undefined) | undefined {
  const reference = lines
    .findLast((line) => line.startsWith('//# sourceMappingURL='))
    ?.replace(/^[^=]*=/, '')
    .trim();
  if (!reference) return undefined;
  try {
    const inline = /^data:.*?base64,(.*)/.exec(reference)?.[1];
    const base = new URL(inline ? '' : reference, pathToFileURL(path));
    const payload = JSON.parse(
      (inline ? Buffer.from(inline, 'base64') : readFileSync(base)).toString(),
    ) as SourceMapPayload;
    const map = new SourceMap(payload);
    const paths = new Map(payload.sources.map((source) => [source, fileURLToPath(new URL(source, base))]));
    return (line) => {
      const entry = map.findEntry(line - 1, Infinity);
      const original = 'originalSource' in entry && entry.generatedLine === line - 1 && paths.get(entry.originalSource);
      return original ? { path: original, line: entry.originalLine + 1 } : undefined;
    };
  } catch {
    // The compiled line is still worth showing.
    return undefined;
  }
}

const hasLine = (site: string): boolean => /:\d+$/.test(site);

/** Reads a log's sites: `URL:line` or `path:line`, a function's name, or empty where none of the user's made the call. */
export class Sources {
  private readonly files = new Map<string, string[]>();
  private readonly maps = new Map<string, ReturnType<typeof readSourceMap>>();
  private readonly names = new Map<string, string>();

  constructor(private readonly shorten = (path: string): string => relative('', path)) {}

  private linesOf(path: string): string[] {
    return cached(this.files, path, () => readLines(path));
  }

  private placeOf(site: string): Place {
    const colon = site.lastIndexOf(':');
    const [file, line] = [site.slice(0, colon), Number(site.slice(colon + 1))];
    const path = file.startsWith('file:') ? fileURLToPath(file) : file;
    return cached(this.maps, path, () => readSourceMap(path, this.linesOf(path)))?.(line) ?? { path, line };
  }

  /** Such as `src/filter.ts:12`. */
  name(site: string): string {
    if (!hasLine(site)) return site;
    return cached(this.names, site, () => {
      const { path, line } = this.placeOf(site);
      return `${this.shorten(path)}:${line}`;
    });
  }

  code(site: string): string {
    if (!hasLine(site)) return '';
    const { path, line } = this.placeOf(site);
    return (this.linesOf(path)[line - 1] ?? '')
      .replace(/\p{Cc}/gu, ' ')
      .trim()
      .slice(0, LONGEST_CODE);
  }
}
