// Turns the stacks in a log into the user's line, or where there is none into a library and a function.
import { basename, isAbsolute, relative } from 'node:path';
import { Sources } from '../profile/sources.js';
import { demangle, isUnchanged, placesIn, type CodePlace } from './binutils.js';
import type { LoggedFrame, ProcessLog } from './log-file.js';

/** Libraries that have no line of the user's, some of them too large to read. */
const VENDORS =
  /-packages\/|(^|\/)(lib(c|stdc\+\+|pthread|gomp|jvm|jli|cu(blas|blasLt|dnn|fft|rand|solver|sparse|pti)|nccl|torch|c10)[._-]|ld-|(lib)?python3)[^/]*$/;
const WINDOWS_VENDORS =
  /^\w:\/windows\/|\/(jvm|jli|python3\d*|cu(blas|blasLt|dnn|fft|rand|solver|sparse|pti)\w*|torch\w*|c10\w*)\.dll$/i;
const isVendors = (path: string): boolean => VENDORS.test(path) || WINDOWS_VENDORS.test(path);
const HEADERS =
  /^\/usr\/(lib\/gcc\/|include\/)|\/(thrust|cub|cccl|crt|cuda\/std)\/|\/cuda_\w+\.h:|\/tmpxft_|\.stub\.c:/;
const WINDOWS_HEADERS = /\/(Microsoft Visual Studio|Windows Kits|vctools)\//i;
const isInHeader = (line: string): boolean =>
  [HEADERS, WINDOWS_HEADERS].some((each) => each.test(line.replaceAll('\\', '/')));
const RUNTIME =
  /^(\S+ )?(_start$|cuda[A-Z]|__cuda|libcudart_|cudart::|__device_stub|__wrapper__|(thrust|cub|cuda|std|__gnu_cxx)::)/;
const LONGEST_NAME = 90;

export function shortenName(name: string): string {
  const short = name.replace(/^void |\(anonymous namespace\)::|at::native::/g, '');
  return short.length > LONGEST_NAME ? `${short.slice(0, LONGEST_NAME - 1)}…` : short;
}

type Place = CodePlace & { file: string; vendors: boolean };

function siteOf(places: readonly Place[]): string {
  // Between a launch and its line lies a function that nvcc makes, with the kernel's name and line.
  const stub = places.findIndex((place) => place.function.includes('__device_stub'));
  const kernel = places.findIndex((place, at) => at > stub && !place.function.includes('__device_stub'));
  const own = places
    .slice(stub < 0 || kernel < 0 ? 0 : kernel + 1)
    .filter((place) => !place.vendors && !RUNTIME.test(place.function));
  const line = own.find((place) => place.line && !isInHeader(place.line))?.line;
  const nearest = own.find((place) => place.function) ?? places[0];
  if (line !== undefined || !nearest) return line ?? '';
  return nearest.function
    ? `${nearest.file}: ${shortenName(nearest.function.replace(/(?<=\w)\(.*/, ''))}`
    : nearest.file;
}

/** The sites of any number of logs, which mostly share their libraries. */
export class Sites {
  readonly caveats = new Set<string>();
  readonly sources = new Sources((path) =>
    !isAbsolute(path) || relative('', path).startsWith('..') ? path : relative('', path),
  );
  private readonly places = new Map<string, CodePlace[]>();
  private readonly resolved = new Map<ProcessLog, Map<number, string>>();

  private static keyOf({ module, address }: LoggedFrame): string {
    return `${address} ${module.modified} ${module.path}`;
  }

  private lookUp(frames: readonly LoggedFrame[]): void {
    const byFile = new Map<string, Map<number, LoggedFrame>>();
    for (const frame of frames) {
      const { path } = frame.module;
      if (isVendors(path) || this.places.has(Sites.keyOf(frame))) continue;
      byFile.set(path, (byFile.get(path) ?? new Map<number, LoggedFrame>()).set(frame.address, frame));
    }
    for (const [path, wanted] of byFile) {
      const { module } = [...wanted.values()][0]!;
      const unchanged = isUnchanged(module);
      const found = unchanged ? placesIn(module, [...wanted.keys()]) : [];
      if (!unchanged) this.caveats.add(`${path} is not the file that ran any more, so its lines are not shown.`);
      if (!found) this.caveats.add('Lines of C and C++ need addr2line. Install binutils.');
      [...wanted.values()].forEach((frame, index) => this.places.set(Sites.keyOf(frame), found?.[index] ?? []));
    }
  }

  /** Does the work for many sites at once, which `of` would do for each. */
  prepare(log: ProcessLog, sites: Iterable<number>): void {
    if (!this.resolved.has(log)) this.resolved.set(log, new Map());
    const known = this.resolved.get(log)!;
    const wanted = [...new Set(sites)]
      .filter((site) => !known.has(site))
      .map((site) => [site, log.site(site)] as const);
    const frames = wanted.flatMap(([, site]) => (typeof site === 'string' ? [] : site));
    this.lookUp(frames);
    const plain = demangle([...new Set(frames.map(({ symbol }) => symbol))]);
    const placesOf = (frame: LoggedFrame): Place[] => {
      const file = basename(frame.module.path);
      const found = this.places.get(Sites.keyOf(frame))?.filter((place) => place.function || place.line) ?? [];
      const places = found.length > 0 ? found : [{ function: plain.get(frame.symbol) ?? frame.symbol, line: '' }];
      return places.map((place) => ({ ...place, file, vendors: isVendors(frame.module.path) }));
    };
    for (const [id, site] of wanted) known.set(id, typeof site === 'string' ? site : siteOf(site.flatMap(placesOf)));
  }

  /** As `Sources` reads them. */
  of(log: ProcessLog, site: number): string {
    if (!this.resolved.get(log)?.has(site)) this.prepare(log, [site]);
    return this.resolved.get(log)!.get(site)!;
  }

  describe(log: ProcessLog, site: number): { site: string; code: string } {
    const text = this.of(log, site);
    return { site: this.sources.name(text), code: this.sources.code(text) };
  }
}
