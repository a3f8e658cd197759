// NVIDIA's assembler takes the generated PTX, for the oldest card, a common one and the newest.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import type { DType } from 'pinlane';
import { MOST_KERNEL_SCRATCH } from '#lib/backend/kernels.js';
import { DTYPES } from '#lib/core/dtype.js';
import type { Expression } from '#lib/kernel/description.js';
import { renderModule, type Entry } from '#lib/kernel/gpu/builder.js';
import { arrange } from '#lib/kernel/gpu/fft/arrange.js';
import { planTransform } from '#lib/kernel/gpu/fft/plan.js';
import { planProgram } from '#lib/kernel/gpu/plan.js';
import { OPERATIONS, signatureOf, type OperationName } from '#lib/kernel/operations.js';
import { root, scratchFolder } from '../support/environment.js';
import { cast, input, map, MAPS, REDUCTIONS, SCANS, TILES, type Sample } from './gpu-samples.js';
import { TRANSFORMS } from './transform-samples.js';

const ptxas = join(root, '.toolchain/ptxas/bin/ptxas');
const withoutPtxas = !existsSync(ptxas) && 'needs ptxas: run scripts/toolchain.sh';

function entriesOf({ description, walk }: Sample): Entry[] {
  return planProgram(description, walk, MOST_KERNEL_SCRATCH).module.generate();
}

/** The forms of the instructions, with what tells one register or constant from another left out. */
function formsOf(entries: Entry[]): string[] {
  const code = entries.map(({ text }) => text.slice(text.indexOf('{'))).join('\n');
  return code.replace(/(?<=%[a-z]+|\$L|0[fd])[\dA-F]+|(?<=[ +<[])-?\d+|(?<=\[)[a-z]\w*/g, '').split('\n');
}

/** ptxas is slow, so it gets only the samples that bring a new entry or a new form of instruction. */
function novelEntries(samples: Sample[]): Entry[] {
  const seen = new Set<string>();
  return samples.map(entriesOf).flatMap((entries) => {
    const before = seen.size;
    for (const form of [entries[0].name, ...formsOf(entries)]) seen.add(form);
    return seen.size > before ? entries : [];
  });
}

/** On a stride of 2, which keeps the code short. */
const strided = (result: Expression, inputs: number) => map('', [result], [9], { inputs: Array(inputs).fill([2]) });

function everyOperation(): Sample[] {
  return Object.entries(OPERATIONS).flatMap(([name, { arity }]) =>
    DTYPES.flatMap((dtype) => {
      const signature = signatureOf(name as OperationName, Array<DType>(arity).fill(dtype));
      if (typeof signature === 'string') return [];
      const operands = signature.operands.map((operand, slot) => input(slot, operand));
      return [strided({ kind: 'operation', name, operands, dtype: signature.result }, arity)];
    }),
  );
}

const everyCast = () => DTYPES.flatMap((from) => DTYPES.map((to) => strided(cast(input(0, from), to), 1)));

function assemble(entries: Entry[]) {
  const source = join(scratchFolder(), 'samples.ptx');
  writeFileSync(source, renderModule(entries));
  for (const architecture of ['sm_60', 'sm_75', 'sm_120']) {
    const options = [`-arch=${architecture}`, '--warning-as-error', '--warn-on-local-memory-usage'];
    const { status, stderr } = spawnSync(ptxas, [...options, source, '-o', `${source}.cubin`], { encoding: 'utf8' });
    assert.equal(status, 0, `${architecture}: ${stderr.slice(0, 2000)}`);
  }
}

describe('ptxas assembles', { skip: withoutPtxas }, () => {
  const groups = {
    'every generator': () => [...MAPS, ...TILES, ...REDUCTIONS, ...SCANS],
    'every operation and cast': () => [...everyOperation(), ...everyCast()],
  };
  for (const [title, samples] of Object.entries(groups)) {
    test(`${title} for compute 6.0, 7.5 and 12.0`, () => {
      const entries = novelEntries(samples()).map((entry, number) => {
        return { ...entry, text: entry.text.replace(entry.name, `${entry.name}_${number}`) };
      });
      assemble(entries);
    });
  }

  test('transforms for compute 6.0, 7.5 and 12.0', () => {
    const chip = { sharedBytes: 48 * 1024, multiprocessors: 2 };
    const resizing = { sourceLineBytes: 2000, targetLineBytes: 2008 };
    const samples = [[/window of 30/], [/float64 frames/], [/not aligned/, resizing]] as const;
    for (const [title, change] of samples) {
      const { description, walk } = TRANSFORMS.find((sample) => title.test(sample.title));
      const conditions = { chip, mostScratch: MOST_KERNEL_SCRATCH, resizing: change };
      const { module } = planTransform(description, arrange(description, walk), conditions);
      assemble(module.generate());
    }
  });
});
