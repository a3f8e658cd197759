// Advice on a process's memory, each piece with the bytes at stake.
import { formatSize, MiB } from '../../core/size.js';
import { WORTH_SAVING } from '../profile/advice.js';
import { formatCount } from '../units.js';
import { blocksOf } from './allocations.js';
import type { ProgramAdvice } from './advice.js';
import type { Member } from './events.js';
import type { LoggedCard, ProcessLog } from './log-file.js';
import { ledgerOf } from './processes.js';
import { dialectOf, remediesIn } from './remedies.js';
import type { Sites } from './sites.js';

const WORTH_EMPTYING = 16 * MiB;
const MANY_PLANS = 32;
/** These keep what they take, and that is no leak. */
const POOLING = ['PyTorch', 'CuPy', 'JAX', 'TensorFlow', 'MATLAB'];

/** The amount that could have been given back for longest, weighed by its size, and since when. */
function lastingCache(log: ProcessLog, card: LoggedCard): { bytes: number; since: number } {
  const last = card.at.end ?? card.at.now;
  const samples = log
    .ledgersOf(card)
    .map((at) => log.ledger(at))
    .filter(({ time }) => time <= (last?.time ?? 0));
  const changes = samples.filter(({ releasable }, index) => releasable !== samples[index - 1]?.releasable);
  let best = { bytes: 0, since: 0, weight: 0 };
  for (const [index, { releasable, time }] of changes.entries()) {
    const weight = releasable * ((changes[index + 1]?.time ?? log.ended ?? last!.time + 1) - time);
    if (weight > best.weight) best = { bytes: releasable, since: time, weight };
  }
  return best;
}

/** The line that last allocated or computed before that time. Nothing says which one let go of the memory. */
function lastLineBy(log: ProcessLog, card: LoggedCard, time: number): number {
  const last = log.records.call.findLast((at) => {
    const { start, kind, card: ordinal } = log.call(at);
    return start <= time && ordinal === card.ordinal && (kind === 'allocate' || kind === 'kernel' || kind === 'free');
  });
  return last === undefined ? 0 : log.call(last).site;
}

function onCache(member: Member, card: LoggedCard, dialect: string, sites: Sites): ProgramAdvice[] {
  const { live, cached } = ledgerOf(card.at.peak);
  if (dialect === 'JAX') {
    const bytes = live + cached - card.mostLive;
    const text = `JAX took ${formatSize(live + cached)} and never used more than ${formatSize(card.mostLive)}. With XLA_PYTHON_CLIENT_PREALLOCATE=false or a lower XLA_PYTHON_CLIENT_MEM_FRACTION, up to ${formatSize(bytes)} stays free.`;
    return card.mostLive > 0 && bytes >= WORTH_EMPTYING ? [{ topic: 'cache', site: '', bytes, text }] : [];
  }
  const { bytes, since } = lastingCache(member.log, card);
  if (bytes < WORTH_EMPTYING) return [];
  const { site } = sites.describe(member.log, lastLineBy(member.log, card, since));
  // CuPy does not say how much of its cache lies in blocks that are partly in use.
  const amount = `${dialect === 'CuPy' ? 'up to ' : ''}${formatSize(bytes)}`;
  const text = `After this line, ${remediesIn(dialect).emptyCache} would give back ${amount} that is cached and not in use.`;
  return [{ topic: 'cache', site, bytes, text }];
}

function onPlans({ log }: Member, card: LoggedCard, dialect: string, sites: Sites): ProgramAdvice[] {
  const moment = card.at.end ? 'end' : 'now';
  const owners = log.records.owner
    .map((at) => log.owner(at))
    .filter((owner) => owner.card === card.ordinal && owner.line === 'plans' && owner.memory === 'device')
    .sort((a, b) => b.at[moment].bytes - a.at[moment].bytes);
  const blocks = owners.reduce((count, { at }) => count + at[moment].count, 0);
  const bytes = ledgerOf(card.at[moment]).plans;
  if (bytes < (blocks >= MANY_PLANS ? WORTH_SAVING : WORTH_EMPTYING)) return [];
  const what =
    card.cachedPlans > 0
      ? `The ${formatCount(card.cachedPlans, 'cached FFT plan')}`
      : `FFT plans, in ${formatCount(blocks, 'block')},`;
  const text = `${what} still held ${formatSize(bytes)} at the end. ${remediesIn(dialect).plans}`;
  return [{ topic: 'plans', site: sites.describe(log, owners[0]?.site ?? 0).site, bytes, text }];
}

function onLeaks(member: Member, dialect: string, sites: Sites): ProgramAdvice[] {
  const { log } = member;
  // A process that was killed might have freed them yet.
  if (log.ended === null) return [];
  const lines = new Map<string, { id: number; count: number; bytes: number; onCard: boolean }>();
  for (const [{ freed, wentWithContext, bytes }, { site, line, library, memory }] of blocksOf(member)) {
    if ((freed !== null && !wentWithContext) || line !== 'live' || POOLING.includes(library)) continue;
    const onCard = memory === 'device' || memory === 'managed';
    const key = `${String(onCard)} ${sites.of(log, site)}`;
    const sum = lines.get(key) ?? { id: site, count: 0, bytes: 0, onCard };
    lines.set(key, { ...sum, count: sum.count + 1, bytes: sum.bytes + bytes });
  }
  // One block that lives to the end costs nothing. A line that keeps making them does.
  return [...lines.values()]
    .filter(({ count, bytes }) => count > 1 && bytes >= WORTH_SAVING)
    .map(({ id, count, bytes, onCard }) => ({
      topic: 'free',
      site: sites.describe(log, id).site,
      bytes,
      text: `${formatCount(count, onCard ? 'block' : 'pinned block')} made here, ${formatSize(bytes)} in all, were never freed. ${onCard ? remediesIn(dialect).free : 'Call cudaFreeHost or cudaHostUnregister on each, or reuse one.'}`,
    }));
}

export function memoryAdvice(member: Member, sites: Sites): ProgramAdvice[] {
  const dialect = dialectOf(member.log);
  const ofCards = member.log.cards.flatMap((card) => [
    ...onCache(member, card, dialect, sites),
    ...onPlans(member, card, dialect, sites),
  ]);
  return [...ofCards, ...onLeaks(member, dialect, sites)];
}
