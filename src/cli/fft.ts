import { Option, type Command } from 'commander';
import { formatShape } from '../core/shape.js';
import { open } from '../device/device.js';
import { openArray } from '../device/device-array.js';
import { PlanCache } from '../fft/plan-cache.js';
import { NORMS, type Norm } from '../fft/steps.js';
import { transform } from '../fft/transforms.js';
import { checkOutputPath, load, save } from '../formats/index.js';
import { addCommand, deviceOption, parseInteger, parseIntegers, parseSizeFlag, type CommonFlags } from './options.js';
import { formatSeconds, formatTable, ledgerCells, printJson } from './output.js';

interface Flags extends CommonFlags {
  output: string;
  inverse?: boolean;
  real?: boolean;
  axis?: number;
  axes?: number[];
  norm?: Norm;
  key?: string;
  budget?: number;
  force?: boolean;
}

const FIELDS = ['live', 'cached', 'plans', 'workspace', 'held', 'peak', 'context', 'other', 'free', 'total'] as const;

async function run(input: string, flags: Flags): Promise<void> {
  const { output, inverse = false, real = false, norm, key, budget, force } = flags;
  const axes = flags.axes ?? [flags.axis ?? -1];
  await checkOutputPath(output, { inputs: [input], force });
  await using device = await open(flags.device, { budget });
  const startedAt = performance.now();
  const source = await device.upload(await load(input, { key }), { name: key ?? input });
  const call = `${inverse ? 'i' : ''}${real ? 'r' : ''}fft`;
  const result = transform(source, { call, inverse, real, axes, lengths: undefined, norm }, true);
  await save(output, await result.download());
  const seconds = (performance.now() - startedAt) / 1000;
  const paths = [...PlanCache.of(openArray(call, result).engine).pathsTaken];
  const { shape, dtype } = result;
  const memory = device.memory();
  if (flags.json) {
    printJson({ input, output, device: device.id, transform: call, axes, paths, shape, dtype, seconds, memory });
    return;
  }
  console.log(
    `${call} along axis ${axes.join(', ')} on ${device.id} (${paths.join('; ')}) in ${formatSeconds(seconds)}`,
  );
  console.log(`Wrote ${output}: ${dtype}, ${formatShape(shape)}\n`);
  console.log(formatTable([FIELDS, ledgerCells(memory, FIELDS)], 0));
}

export function addFftCommand(program: Command): void {
  addCommand(program, 'fft', 'transform a file', 'pinlane fft signal.npy --real -o spectrum.npy')
    .argument('<input>', 'a .npy or .npz file')
    .requiredOption('-o, --output <file>', 'where to write: .npy or .npz')
    .option('--inverse', 'the inverse transform')
    .option('--real', 'real values to half a spectrum; with --inverse, back')
    .option('--axis <k>', 'the axis to transform (default: the last)', parseInteger)
    .addOption(new Option('--axes <k,l>', 'several axes').argParser(parseIntegers).conflicts('axis'))
    .addOption(new Option('--norm <norm>', 'which direction is scaled (default: backward)').choices(NORMS))
    .option('--key <name>', 'which array of a file that has several')
    .option('--budget <size>', 'the most device memory to hold, such as 512MiB', parseSizeFlag)
    .addOption(deviceOption())
    .option('--force', 'replace an existing output')
    .action(run);
}
