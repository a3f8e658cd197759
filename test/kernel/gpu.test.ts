// The GPU generators, each at its edges.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { Card } from '#lib/backend/cuda/card.js';
import { MOST_KERNEL_SCRATCH } from '#lib/backend/kernels.js';
import { planProgram } from '#lib/kernel/gpu/plan.js';
import { onCuda } from '../support/backends.js';
import { Rig, spansOf } from './gpu-rig.js';
import { apply, input, map, MAPS, reduce, REDUCTIONS, scan, SCANS, TILES, type Sample } from './gpu-samples.js';

const OUT_OF_MEMORY = 2;

function routeOf({ description, walk }: Sample): string {
  const { module, launches } = planProgram(description, walk, MOST_KERNEL_SCRATCH);
  return `${launches.length} ${module.generate()[launches.at(-1).entry].name}`;
}

onCuda('Generated kernels', ({ double }) => {
  const withoutDouble = !double && 'needs the driver double';
  let rig: Rig;
  const withRig = (define: () => void) => () => {
    before(() => void (rig = new Rig(Card.retain(0))));
    after(() => {
      rig.stream.destroy();
      rig.card.release();
    });
    define();
  };
  const planOf = ({ description, walk }: Sample) => rig.plan(description, walk);

  for (const [generator, samples] of Object.entries({
    maps: MAPS,
    tiles: TILES,
    reductions: REDUCTIONS,
    scans: SCANS,
  })) {
    describe(
      generator,
      withRig(() => {
        for (const sample of samples) {
          test(sample.title, () => {
            rig.check(sample);
            assert.equal(routeOf(sample), sample.route);
          });
        }
      }),
    );
  }

  describe(
    'all',
    withRig(() => {
      test('sums are accurate on every axis, and the same at every alignment', () => {
        for (const [shape, axis] of [
          [[300_000], 0],
          [[100_000, 4], 0],
          [[3, 100_000], 1],
        ] as [number[], number][]) {
          const [aligned, skewed] = [0, 1].map((skew) => {
            const sample = reduce('sum', input(0), shape, [axis], { skews: [skew] });
            const spans = spansOf(sample);
            for (let index = 0; index < spans.inputs[0].data.length; index++) spans.inputs[0].put(index, 0.1);
            return rig.run(sample, spans)[0].data;
          });
          assert.deepEqual(skewed, aligned);
          for (const total of aligned)
            assert.ok(Math.abs(total / (shape[axis] * Math.fround(0.1)) - 1) < 2 ** -22, `${total}`);
        }
      });

      test('a running sum keeps a negative zero', () => {
        const sample = scan(input(0), [2], 0);
        const spans = spansOf(sample);
        spans.inputs[0].data.set([-0, 0]);
        assert.deepEqual([...rig.run(sample, spans)[0].data], [-0, 0]);
      });

      test('sizes share their code, and scratch stays within its bound', () => {
        const kinds = [
          (rows: number, columns: number) => map('', [input(0)], [rows, columns], { inputs: [[0, 1]] }),
          (rows: number, columns: number) => reduce('argmax', input(0), [rows, columns], [0]),
          (rows: number, columns: number) => reduce('sum', input(0), [rows, columns], [1]),
          (rows: number, columns: number) => scan(input(0), [rows, columns], 0),
        ];
        for (const kind of kinds) {
          const plans = [
            [2, 4],
            [100, 64],
            [2000, 32_768],
            [1e6, 128],
            [3, 1e8],
          ].map(([rows, columns]) => planOf(kind(rows, columns)));
          assert.equal(new Set(plans.map(({ recipe }) => recipe.key)).size, 1);
          assert.equal(plans[1].scratchBytes, 0);
          for (const { scratchBytes } of plans) assert.ok(scratchBytes <= MOST_KERNEL_SCRATCH);
        }
      });

      test('a walk that the parameters cannot hold is refused', () => {
        const shape = Array(30).fill(2);
        const inputs = Array.from({ length: 32 }, (_, slot) => shape.map(() => slot + 2));
        const total = inputs.map((_, slot) => input(slot)).reduce((x, y) => apply('add', x, y));
        const { recipe } = planOf(map('', [total], shape, { inputs }));
        assert.throws(() => recipe.load(), { code: 'UNSUPPORTED', message: /contiguous\(\)/ });
      });

      test('a module is booked under context until it is unloaded', { skip: withoutDouble }, () => {
        const { card } = rig;
        const [booked, { free }] = [card.contextBytes, card.memoryInfo()];
        const kernel = planOf(REDUCTIONS[0]).recipe.load();
        assert.ok(card.contextBytes > booked);
        assert.equal(card.contextBytes - booked, free - card.memoryInfo().free);
        kernel.unload();
        assert.deepEqual([card.contextBytes, card.memoryInfo().free], [booked, free]);
      });

      test('a load that finds no memory leaves nothing behind', { skip: withoutDouble }, () => {
        const { recipe } = planOf(REDUCTIONS[0]);
        const [bytes, alive] = [rig.card.contextBytes, double.leaks()];
        for (const [call, passing] of [
          ['cuModuleLoadData', 0],
          ['cuModuleGetFunction', 1],
        ] as const) {
          double.failCall(call, passing, OUT_OF_MEMORY);
          assert.throws(() => recipe.load(), { code: 'OUT_OF_MEMORY' });
          assert.deepEqual([rig.card.contextBytes, double.leaks()], [bytes, alive]);
        }
      });
    }),
  );
});
