// Reductions. Where lines are few, they are cut into segments, and a second launch combines those in a fixed order.
import { itemSize } from '../../core/dtype.js';
import type { ReduceKernel, Walk } from '../description.js';
import { reducerOf, type Reducer } from '../reductions.js';
import { targetName } from './arguments.js';
import { PtxArithmetic } from './arithmetic.js';
import { Builder, type Entry } from './builder.js';
import { accessTo } from './elements.js';
import { Lane, recordBytes, type States } from './lane.js';
import { cut } from './lists.js';
import type { Operand } from './operand.js';
import { sweptInputs } from './packing.js';
import { evaluateAt } from './positions.js';
import { moduleOf, type Program } from './program.js';
import { launchOver, launchOverSegments, orderAxes, sweepOf, THREADS, type SweepForm } from './sweep.js';
import type { Workload } from './workload.js';

const ENOUGH_BLOCKS = 2048;

function reducerIn(arithmetic: PtxArithmetic, { reduction, value }: ReduceKernel): Reducer<Operand> {
  return reducerOf<Operand>(arithmetic, reduction, value.dtype);
}

function writeResults(builder: Builder, lane: Lane, description: ReduceKernel, states: States): void {
  const { finish } = description;
  const { batcher, indexer, origin } = lane;
  const reducer = reducerIn(builder, description);
  const lines = cut(states, states.length / reducer.state.length);
  const positions = lines.map((state) => ({ inputs: [], counters: [], reduced: reducer.result(state) }));
  evaluateAt(builder, [finish], positions, 1).forEach(([result], line) => {
    const offset = batcher.offsetOf(origin, line, indexer.layout.targets[0]!);
    const address = builder.item(builder.parameter(targetName(0), 'i64'), offset, itemSize(finish.dtype));
    const parts = result!.map((part) => builder.toStored(part));
    builder.store(accessTo(finish.dtype, address, batcher.has(origin, line)), parts);
  });
}

function generateFirstPass(description: ReduceKernel, workload: Workload, form: SweepForm): Entry {
  const { value, place } = description;
  const builder = new Builder('pinlane_reduce', THREADS);
  const lane = new Lane(builder, workload, form, reducerIn(builder, description));
  const states = lane.reduceSegment(place ? [value, place] : [value]);
  const isWhole = builder.compare('equal', lane.indexer.setting('segments'), 1);
  lane.once(() => {
    builder.when(
      isWhole,
      () => writeResults(builder, lane, description, states),
      () => lane.saveSegment(states),
    );
  });
  return builder.finish();
}

function generateSecondPass(description: ReduceKernel, workload: Workload, form: SweepForm): Entry {
  const builder = new Builder('pinlane_reduce_segments', THREADS);
  const lane = new Lane(builder, workload, form, reducerIn(builder, description));
  const states = lane.reduceSaved(lane.indexer.setting('segments'));
  lane.once(() => writeResults(builder, lane, description, states));
  return builder.finish();
}

function generateReduce(description: ReduceKernel, workload: Workload, form: SweepForm): Entry[] {
  return [generateFirstPass(description, workload, form), generateSecondPass(description, workload, form)];
}

export function planReduce(description: ReduceKernel, workload: Workload, given: Walk, mostScratch: number): Program {
  const { walk, outerRank } = orderAxes(
    given,
    ({ targets }, axis) => targets[0]![axis] === 0,
    sweptInputs(workload, given),
  );
  const sweep = sweepOf(workload, walk, outerRank, sweptInputs(workload, walk));
  const segmentBytes = sweep.lines * recordBytes(sweep.form, reducerIn(new PtxArithmetic(), description).state);
  const first = { entry: 0, ...launchOver(sweep, ENOUGH_BLOCKS, mostScratch / segmentBytes) };
  const module = moduleOf(generateReduce, description, workload, sweep.form);
  const [, segments] = first.blocks;
  if (segments === 1) return { module, launches: [first], scratchBytes: 0 };
  const second = { entry: 1, ...launchOverSegments(sweep, segments) };
  return { module, launches: [first, second], scratchBytes: segments * segmentBytes };
}
