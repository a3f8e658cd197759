import type { Command } from 'commander';
import { bench, checkSeconds, checkSizes } from '../inspect/bench/bench.js';
import { describeCondition, formatEstimate, waysOf, WAYS, type Way } from '../inspect/bench/questions.js';
import { describeNeed, describeRun, type BenchReport } from '../inspect/bench/report.js';
import { formatExactSize, formatRate } from '../inspect/units.js';
import { addCommand, deviceOption, parserOf, type CommonFlags } from './options.js';
import { formatTable, printJson } from './output.js';

interface Flags extends CommonFlags {
  time: number;
  sizes?: number[];
  output?: string;
  force?: boolean;
}

function printQuestion(question: BenchReport['questions'][number]): void {
  const { title, subject, baseline, answer, comparisons } = question;
  const rows = [...new Set(comparisons.map(({ bytes }) => bytes))].map((size) => [
    formatExactSize(size),
    ...comparisons.filter(({ bytes }) => bytes === size).map((each) => `${formatEstimate(each)} ${each.verdict}`),
  ]);
  console.log(`\n${title}\nSpeed of ${describeCondition(subject)} over ${describeCondition(baseline)}.`);
  console.log(`${formatTable([['', ...waysOf(question)], ...rows], 4)}\n${answer}`);
}

function printSpeeds({ speeds }: BenchReport): void {
  if (speeds.length === 0) return;
  const size = Math.max(...speeds.map(({ bytes }) => bytes));
  const largest = speeds.filter(({ bytes }) => bytes === size);
  const rateOf = (name: string, way: Way): string => {
    const speed = largest.find((each) => describeCondition(each) === name && each.way === way);
    return speed ? formatRate(speed.rate) : '';
  };
  const names = new Set(largest.filter(({ memory }) => memory !== 'control').map(describeCondition));
  const rows = [...names].map((name) => [name, ...WAYS.map((way) => rateOf(name, way))]);
  console.log(`\n${formatTable([[`At ${formatExactSize(size)}`, ...WAYS], ...rows])}`);
}

async function run({ device, time, sizes, output, force, json }: Flags): Promise<void> {
  if (process.stderr.isTTY) console.error(`Measuring for ${time} s.`);
  const report = await bench({ device, seconds: time, sizes, output, force });
  if (json) {
    printJson(report);
    return;
  }
  console.log(describeRun(report));
  printSpeeds(report);
  report.questions.forEach(printQuestion);
  for (const skipped of report.skipped) console.log(`\nLeft out: ${skipped}.`);
  const need = describeNeed(report);
  if (need) console.log(`\n${need}`);
  if (output) console.log(`\nWrote ${output}`);
}

export function addBenchCommand(program: Command): void {
  addCommand(
    program,
    'bench',
    'compare transfer paths, with confidence intervals',
    'pinlane bench -o bench.html',
    'pinlane bench --time 120 --sizes 1MiB,256MiB',
  )
    .option(
      '--time <seconds>',
      'the time limit',
      parserOf((text) => checkSeconds(Number(text) || text)),
      30,
    )
    .option(
      '--sizes <list>',
      'the sizes to copy (default: five, from 4KiB to 16MiB)',
      parserOf((text) => checkSizes(text.split(','))),
    )
    .option('-o, --output <file>', 'also write the report as HTML')
    .addOption(deviceOption())
    .option('--force', 'replace an existing output')
    .action(run);
}
