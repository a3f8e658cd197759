// What each process held on each card, and who in it did.
import { formatSize } from '../../core/size.js';
import { formatDuration } from '../units.js';
import {
  LEDGER_LINES,
  type LedgerLine,
  type LoggedCard,
  type LoggedLedger,
  type Moment,
  type ProcessLog,
} from './log-file.js';
import type { Sites } from './sites.js';

/** Bytes. `held` is the sum of the others, and what the driver says that the process holds. */
export type ProgramLedger = Record<LedgerLine | 'held', number>;

/** The blocks that one line has taken from the driver, through one library. */
export interface Holder {
  /** `file:line`, or else a library and a function. */
  site: string;
  code: string;
  library: string;
  /** The ledger's line. That of a framework's pool is `live`, though some of it may be cached by now. */
  line: LedgerLine;
  count: number;
  bytes: number;
}

/** The last time that memory was refused. */
export interface Failure {
  refusedBy: 'driver' | 'budget' | 'framework';
  /** What was asked for; 0 where a framework refused it from its own pool. */
  bytes: number;
  site: string;
  code: string;
  /** How long the process went on afterwards; null when its end is not known. */
  secondsToEnd: number | null;
  ledger: ProgramLedger;
  holders: Holder[];
}

export interface ProgramDevice {
  id: string;
  name: string;
  total: number;
  peak: ProgramLedger;
  /** As the program began to exit; after a kill or a crash, the last that is known. */
  end: ProgramLedger;
  /** The most that was `live` at any time. */
  mostLive: number;
  /** The most by which this process and all others wanted more than the card has. Only Windows lets them. */
  oversubscribed: number;
  /** Largest first. */
  atPeak: Holder[];
  failure: Failure | null;
}

export interface ProgramProcess {
  pid: number;
  command: string[];
  host: string;
  /** From `torchrun`, `mpirun` or `srun`. */
  rank: number | null;
  budget: number | null;
  devices: ProgramDevice[];
}

/** Seconds. An earlier failure may well have been survived. */
const LONG_BEFORE_THE_END = 5;

export function ledgerOf(logged: LoggedLedger | undefined): ProgramLedger {
  const lines = LEDGER_LINES.map((line, index) => [line, logged?.lines[index] ?? 0] as const);
  return { ...Object.fromEntries(lines), held: lines.reduce((sum, [, bytes]) => sum + bytes, 0) } as ProgramLedger;
}

/** Such as `2.10 GB live + 554 MB context`. */
export function describeLedger(ledger: ProgramLedger): string {
  const lines = LEDGER_LINES.filter((line) => ledger[line] !== 0).map((line) => `${formatSize(ledger[line])} ${line}`);
  return [formatSize(ledger.held), lines.join(' + ').replaceAll('+ -', '- ')].filter(Boolean).join(' = ');
}

function holdersOf(log: ProcessLog, card: LoggedCard, moment: Moment, sites: Sites): Holder[] {
  const owners = log.records.owner
    .map((at) => log.owner(at))
    .filter((owner) => owner.card === card.ordinal && owner.memory === 'device' && owner.at[moment].bytes > 0);
  sites.prepare(
    log,
    owners.map(({ site }) => site),
  );
  const holders = new Map<string, Holder>();
  for (const { site, library, line, at } of owners) {
    const key = `${sites.of(log, site)}\n${library}\n${line}`;
    const holder = holders.get(key) ?? { ...sites.describe(log, site), library, line, count: 0, bytes: 0 };
    holders.set(key, holder);
    holder.count += at[moment].count;
    holder.bytes += at[moment].bytes;
  }
  return [...holders.values()].sort((a, b) => b.bytes - a.bytes);
}

function failureOf(log: ProcessLog, card: LoggedCard, sites: Sites): Failure | null {
  const { at, failure } = card;
  if (!at.failure) return null;
  // A framework's own refusal is learnt of only at the exit, when it has let go of its arrays.
  const moment = failure.refusedBy === 'framework' ? 'peak' : 'failure';
  return {
    refusedBy: failure.refusedBy,
    bytes: failure.bytes,
    ...sites.describe(log, failure.site),
    secondsToEnd: at.end ? Math.max(0, at.end.time - at.failure.time) : null,
    ledger: ledgerOf(at[moment]),
    holders: holdersOf(log, card, moment, sites),
  };
}

const rankOf = ({ rank }: ProcessLog): number | null => (/^\d+$/.test(rank) ? Number(rank) : null);

export function processOf(log: ProcessLog, sites: Sites): ProgramProcess {
  const devices = log.cards.map((card) => ({
    id: `cuda:${card.ordinal}`,
    name: card.name,
    total: card.total,
    peak: ledgerOf(card.at.peak),
    end: ledgerOf(card.at.end ?? card.at.now),
    mostLive: card.mostLive,
    oversubscribed: card.excess.most,
    atPeak: holdersOf(log, card, 'peak', sites),
    failure: failureOf(log, card, sites),
  }));
  return { pid: log.pid, command: log.command, host: log.host, rank: rankOf(log), budget: log.budget, devices };
}

/** By rank, and then by start. */
export function inOrder(logs: readonly ProcessLog[]): ProcessLog[] {
  return logs.toSorted((a, b) => (rankOf(a) ?? -1) - (rankOf(b) ?? -1) || a.epoch - b.epoch);
}

/** What tells each process from the others; empty where it is alone. */
export function labelsOf(processes: readonly Pick<ProgramProcess, 'pid' | 'rank'>[]): string[] {
  if (processes.length === 1) return [''];
  const labels = processes.map(({ pid, rank }) => (rank === null ? `process ${pid}` : `rank ${rank}`));
  return labels.map((label, index) => {
    const earlier = labels.slice(0, index).filter((other) => other === label).length;
    return earlier > 0 ? `${label} #${earlier + 1}` : label;
  });
}

export function describeExcess(id: string, bytes: number, tense: 'is' | 'was'): string {
  return `${id} ${tense} oversubscribed by about ${formatSize(bytes)}. Windows pages memory out in place of refusing it, which makes a program many times slower. Close other programs, or have the excess refused with pinlane run --budget.`;
}

/** What a process's ledger lacks, and why. */
export function ledgerCaveats(log: ProcessLog): string[] {
  const figures = new Set(log.cards.filter(({ at }) => at.peak).map(({ figure }) => figure));
  const managed = log.records.owner.some((at) => log.owner(at).memory === 'managed');
  return [
    ...log.records.note.map((at) => log.note(at)),
    figures.has('card') &&
      "The driver gave no figure for this process, so the ledger adds up to the change in the whole card's, which other programs move too.",
    ...log.cards.map(({ ordinal, excess }) => excess.most > 0 && describeExcess(`cuda:${ordinal}`, excess.most, 'was')),
    figures.has('paged') &&
      "Windows does not say what one process holds on a card. The ledger has what the program asked for, whether or not that was paged out. Its context is an estimate, from the change in the whole card's use, and what is unexplained cannot be known.",
    figures.has('none') && 'NVML gave no answer, so the ledger lacks what the context took at its start.',
    managed && "Managed memory moves between host and card, and is in neither the ledger nor the driver's figure.",
    log.cut && 'The log is cut short, as by a full disk, so lines and calls are missing.',
  ].filter((caveat) => caveat !== false);
}

/** The caveats of all processes, each once, with whose it is unless it is everyone's. */
export function mergeCaveats(lists: readonly string[][], labels: readonly string[]): string[] {
  return [...new Set(lists.flat())].map((caveat) => {
    const whose = labels.filter((_, index) => lists[index]!.includes(caveat));
    return whose.length === labels.length ? caveat : `${whose.join(', ')}: ${caveat}`;
  });
}

/** Of a device that has a failure. */
export function describeFailure(label: string, { failure, total }: ProgramDevice, budget: number | null): string {
  const { refusedBy, bytes, site, ledger, secondsToEnd } = failure!;
  const within =
    budget === null ? `The card has ${formatSize(total)}` : `The budget is ${formatSize(budget)}, without the context`;
  const what =
    refusedBy === 'framework'
      ? 'the framework had no room in its own pool'
      : `the ${refusedBy} refused ${formatSize(bytes)}${site && ` to ${site}`}`;
  const when =
    secondsToEnd !== null && secondsToEnd > LONG_BEFORE_THE_END
      ? `, ${formatDuration(secondsToEnd)} before the end`
      : '';
  return `Out of memory on ${label}${when}: ${what}. ${within}, and the process held ${describeLedger(ledger)}.`;
}
