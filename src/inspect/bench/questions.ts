// What a run asks. The copies to time follow from the questions.
import type { Route } from '../../transfer/policy.js';
import { formatExactSize } from '../units.js';
import type { MemoryKind } from './memory-kinds.js';
import type { Estimate, Verdict } from './statistics.js';

export const WAYS = ['upload', 'download', 'both'] as const;
export type Way = (typeof WAYS)[number];

/** A kind of memory, copied by one policy. */
export interface Condition {
  memory: MemoryKind;
  policy: Route['policy'];
}

export interface Question {
  id: string;
  title: string;
  subject: Condition;
  baseline: Condition;
}

/** The subject's speed over the baseline's, one way and at one size. */
export interface Comparison extends Estimate {
  way: Way;
  bytes: number;
}

function ask(id: string, title: string, subject: Condition, baseline: Condition): Question {
  return { id, title, subject, baseline };
}

export function questionsFor(onGpu: boolean): Question[] {
  const by = (memory: MemoryKind, policy: Route['policy'] = onGpu ? 'engine' : 'host'): Condition => ({
    memory,
    policy,
  });
  const pages = [
    ask('alignment', 'Does alignment matter?', by('unaligned'), by('aligned')),
    ask('huge-pages', 'Do huge pages help?', by('huge'), by('aligned')),
  ];
  const control = ask(
    'control',
    'How much is noise? Both sides here are alike.',
    by('control'),
    by(onGpu ? 'driver' : 'aligned'),
  );
  if (!onGpu)
    return [ask('allocHost', 'Does allocHost beat ordinary memory?', by('huge'), by('ordinary')), ...pages, control];
  return [
    ask('registering', 'Does registering cost speed?', by('aligned'), by('driver')),
    ask('allocHost', "Is allocHost's memory as fast as the driver's?", by('huge'), by('driver')),
    ...pages,
    ask('kernel', 'When does a kernel copy beat the engine?', by('huge', 'kernel'), by('huge')),
    ask('write-combined', 'Does write-combining help uploads?', by('write-combined'), by('driver')),
    ask('pinning', 'What does pinning gain?', by('huge'), by('ordinary')),
    ask('staging', 'When does staging beat the engine on ordinary memory?', by('ordinary', 'staged'), by('ordinary')),
    control,
  ];
}

export function waysOf({ subject }: Question): readonly Way[] {
  return subject.memory === 'write-combined' ? ['upload'] : WAYS;
}

export function describeCondition({ memory, policy }: Condition): string {
  const registered = policy === 'host' ? '' : 'registered ';
  const names: Record<MemoryKind, string> = {
    ordinary: 'ordinary memory',
    driver: 'driver-allocated memory',
    'write-combined': 'write-combined memory',
    unaligned: `${registered}unaligned memory`,
    aligned: `${registered}page-aligned memory`,
    huge: `${registered}huge pages`,
    control: 'a second set of the same',
  };
  return names[memory] + (policy === 'host' ? '' : ` (${policy})`);
}

export const VERDICT_WORDS: Readonly<Record<Verdict, string>> = {
  faster: 'faster',
  slower: 'slower',
  same: 'the same within 2%',
  'not enough data': 'not enough data',
};

export function formatEstimate({ ratio, low, high }: Estimate): string {
  const digits = (value: number | null): string => (value! < 100 ? value!.toFixed(3) : value!.toPrecision(3));
  return ratio === null ? '' : `${digits(ratio)} [${digits(low)}, ${digits(high)}]`;
}

function describeCases(cases: readonly Comparison[], all: readonly Comparison[]): string {
  const ways = WAYS.flatMap((way) => {
    const sizes = cases.filter((each) => each.way === way).map(({ bytes }) => formatExactSize(bytes));
    const everySize = sizes.length > 1 && sizes.length === all.filter((each) => each.way === way).length;
    return sizes.length === 0
      ? []
      : [`${way === 'both' ? 'both ways' : way} at ${everySize ? 'every size' : sizes.join(', ')}`];
  });
  return ways.join('; ');
}

/** A question's verdicts in a few sentences. */
export function answerOf(comparisons: readonly Comparison[]): string {
  const sentences = (Object.keys(VERDICT_WORDS) as Verdict[]).flatMap((verdict) => {
    const cases = comparisons.filter((each) => each.verdict === verdict);
    if (cases.length === 0) return [];
    const words = VERDICT_WORDS[verdict].replace(/^./, (first) => first.toUpperCase());
    if (cases.length === comparisons.length) return [`${words} in every case.`];
    const different = verdict === 'faster' || verdict === 'slower';
    return [
      different
        ? `${words}: ${describeCases(cases, comparisons)}.`
        : `${words} in ${cases.length} of ${comparisons.length} cases.`,
    ];
  });
  return sentences.join(' ');
}
