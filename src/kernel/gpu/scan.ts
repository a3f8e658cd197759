// Running sums. Where lines are few, they are cut into segments, and a first launch finds the total of each.
import type { ScanKernel, Walk } from '../description.js';
import { reducerOf, type Reducer } from '../reductions.js';
import { PtxArithmetic } from './arithmetic.js';
import type { Results, Site } from './batch.js';
import { Builder, type Entry } from './builder.js';
import { Lane, recordBytes, type States } from './lane.js';
import { cut } from './lists.js';
import { isFloat, type Operand } from './operand.js';
import { sweptInputs, sweptTargets, type Swept } from './packing.js';
import { moduleOf, type Program } from './program.js';
import { launchOver, linesInPack, orderAxes, sweepOf, THREADS, type SweepForm } from './sweep.js';
import type { Workload } from './workload.js';

/** Lower than for a reduction, since segments cost a second reading of the input. */
const ENOUGH_BLOCKS = 128;
/** Every pack of a batch passes through shared memory. */
const MOST_PACKS = 4;

/** Starts from -0, which leaves every first element as it is. */
function adderIn(arithmetic: PtxArithmetic, { value }: ScanKernel): Reducer<Operand> {
  const sum = reducerOf<Operand>(arithmetic, 'sum', value.dtype);
  return { ...sum, identity: () => sum.state.map((type) => arithmetic.constant(type, isFloat(type) ? -0 : 0)) };
}

function generateTotals(description: ScanKernel, workload: Workload, form: SweepForm): Entry {
  const builder = new Builder('pinlane_scan_totals', THREADS);
  const lane = new Lane(builder, workload, form, adderIn(builder, description));
  const states = lane.reduceSegment([description.value]);
  lane.once(() => lane.saveSegment(states));
  return builder.finish();
}

/** For each pack, what the lanes before this one come to, and what all do. */
function scanLanes(builder: Builder, lane: Lane, packs: readonly States[]): { before: States[]; all: States[] } {
  const own = packs.flat();
  const count = own.length;
  const values = lane.exchange([...own, ...packs.flatMap(() => lane.empty())], count, (known, other, isUpper) => {
    const before = known.slice(count);
    const withOther = lane.combine(other, before).map((part, index) => builder.select(isUpper, part, before[index]!));
    return [...lane.combine(known.slice(0, count), other), ...withOther];
  });
  return { all: cut(values.slice(0, count), packs.length), before: cut(values.slice(count), packs.length) };
}

function generateSums(description: ScanKernel, workload: Workload, form: SweepForm): Entry {
  const builder = new Builder('pinlane_scan', THREADS);
  const adder = adderIn(builder, description);
  const lane = new Lane(builder, workload, form, adder);
  /** The running sums within a pack, of which a pack that lies across lines has just one. */
  const scanPack = (elements: States[]): States[] => {
    if (linesInPack(form) > 1) return [elements.flat()];
    const sums = elements.slice(0, 1);
    for (const element of elements.slice(1)) sums.push(lane.combine(sums.at(-1)!, element));
    return sums;
  };
  const scanBatch = (carried: States, sites: Site[]): States => {
    const packs = lane.lift([description.value], sites).map(scanPack);
    const { before, all } = scanLanes(
      builder,
      lane,
      packs.map((sums) => sums.at(-1)!),
    );
    let carry = carried;
    const results: Results = packs.map((sums, pack) => {
      const start = lane.combine(carry, before[pack]!);
      carry = lane.combine(carry, all[pack]!);
      const states = sums.flatMap((sum) => lane.combine(start, sum));
      return cut(states, form.packing.width).map((state) => [adder.result(state)]);
    });
    lane.batcher.store(sites, results);
    return carry;
  };
  const { number, start, end } = lane.segment();
  const earlier = builder.rarely(builder.compare('notEqual', number, 0), () => lane.reduceSaved(number), lane.empty());
  lane.overBatches(start, end, earlier, scanBatch);
  return builder.finish();
}

function generateScan(description: ScanKernel, workload: Workload, form: SweepForm): Entry[] {
  return [generateSums(description, workload, form), generateTotals(description, workload, form)];
}

export function planScan(description: ScanKernel, workload: Workload, given: Walk, mostScratch: number): Program {
  const arraysOf = (walk: Walk): Swept[] => [...sweptTargets(workload, walk), ...sweptInputs(workload, walk)];
  const { walk, outerRank } = orderAxes(given, ({ axis: scanned }, axis) => axis === scanned, arraysOf(given));
  const sweep = sweepOf(workload, walk, outerRank, arraysOf(walk), MOST_PACKS);
  const segmentBytes = sweep.lines * recordBytes(sweep.form, adderIn(new PtxArithmetic(), description).state);
  // Each block adds up the totals before its own, which must stay a small part of its work.
  const launch = launchOver(sweep, ENOUGH_BLOCKS, Math.min(mostScratch / segmentBytes, Math.sqrt(sweep.positions) / 2));
  const module = moduleOf(generateScan, description, workload, sweep.form);
  const [blocks, segments] = launch.blocks;
  const sums = { entry: 0, ...launch };
  if (segments === 1) return { module, launches: [sums], scratchBytes: 0 };
  const totals = { entry: 1, blocks: [blocks, segments - 1] as const, settings: launch.settings };
  return { module, launches: [totals, sums], scratchBytes: (segments - 1) * segmentBytes };
}
