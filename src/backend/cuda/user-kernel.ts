import { createHash } from 'node:crypto';
import { show } from '../../core/arguments.js';
import { invalidArgument, unsupported } from '../../core/errors.js';
import { KiB } from '../../core/size.js';
import type { CompiledKernel, LaunchGeometry } from '../backend.js';
import { addressOf } from '../os.js';
import type { Card } from './card.js';
import { DriverError, FUNCTION } from './driver.js';
import { Nvrtc, NVRTC_ADVICE } from './nvrtc.js';
import { isPtx, parseEntries } from './ptx.js';
import type { Stream } from './stream.js';

const DEFAULT_SHARED_BYTES = 48 * KiB;
const MAX_GRID = [2 ** 31 - 1, 65535, 65535];
const MAX_BLOCK_DEPTH = 64;
/** An invalid image, none for this card, invalid PTX, PTX that is too new, and a missing symbol. */
const BAD_IMAGE_STATUSES = [200, 209, 218, 222, 500];

/** By architecture, since cards of different ages need different versions. */
const compilers = new Map<number, Nvrtc>();

interface Program {
  readonly ptx: string;
  readonly image: Uint8Array;
  readonly symbol: string;
}

/** Machine code where NVRTC knows the card, because a driver refuses PTX that is newer than itself. */
function compileCuda(card: Card, source: string, name: string): Program {
  const wanted = card.architecture;
  const nvrtc = compilers.get(wanted) ?? new Nvrtc(card.driverVersion, wanted);
  const nearest = nvrtc.architectures().findLast((architecture) => architecture <= wanted);
  if (nearest === undefined) {
    throw unsupported(`This NVRTC cannot compile for ${card.info.name}; that of CUDA 12 can. ${NVRTC_ADVICE}`);
  }
  compilers.set(wanted, nvrtc);
  const flags = [`--gpu-architecture=${nearest === wanted ? 'sm' : 'compute'}_${nearest}`, '--std=c++17'];
  const { ptx, cubin, symbol } = nvrtc.compile({ source, file: 'kernel.cu', flags, kernel: name });
  return { ptx, image: cubin.length > 0 ? cubin : Buffer.from(ptx), symbol: symbol ?? name };
}

function loadFunction(card: Card, { image, symbol }: Program): number {
  try {
    const module = card.module(createHash('sha256').update(image).digest('hex'), () => image);
    return card.functionIn(module, symbol);
  } catch (cause) {
    if (!(cause instanceof DriverError && BAD_IMAGE_STATUSES.includes(cause.status))) throw cause;
    const advice = 'Check that the PTX is valid, and no newer than the driver or the card.';
    throw invalidArgument(`The driver refused the kernel: ${card.driver.statusName(cause.status)}. ${advice}`);
  }
}

export function compileUserKernel(stream: Stream, source: string, name: string): CompiledKernel {
  const { card } = stream;
  const program = isPtx(source)
    ? { ptx: source, image: Buffer.from(source), symbol: name }
    : compileCuda(card, source, name);
  const entries = parseEntries(program.ptx);
  const parameters = entries.get(program.symbol);
  if (!parameters) {
    throw invalidArgument(
      `There is no kernel ${show(name)}. The source has: ${[...entries.keys()].join(', ') || 'none'}.`,
    );
  }
  const kernel = loadFunction(card, program);
  const maxThreads = card.read('cuFuncGetAttribute', FUNCTION.maxThreads, kernel);
  const staticShared = card.read('cuFuncGetAttribute', FUNCTION.staticSharedBytes, kernel);
  const maxShared = Math.max(card.attribute('sharedBytesPerBlock'), DEFAULT_SHARED_BYTES) - staticShared;

  function check({ grid, block, sharedBytes }: LaunchGeometry): void {
    if (block[0] * block[1] * block[2] > maxThreads || block[2] > MAX_BLOCK_DEPTH) {
      throw invalidArgument(
        `A block of ${block.join('x')} is too large: ${name} runs with up to ${maxThreads} threads.`,
      );
    }
    if (grid.some((length, axis) => length > MAX_GRID[axis]!)) {
      throw invalidArgument(`A grid of ${grid.join('x')} is too large: the most is ${MAX_GRID.join('x')}.`);
    }
    if (sharedBytes > maxShared) {
      throw invalidArgument(`${name} can have ${maxShared} bytes of shared memory on this card, not ${sharedBytes}.`);
    }
  }

  function launch({ grid, block, sharedBytes }: LaunchGeometry, values: readonly Uint8Array[]): void {
    if (staticShared + sharedBytes > DEFAULT_SHARED_BYTES) {
      card.call('cuFuncSetAttribute', kernel, FUNCTION.maxDynamicSharedBytes, sharedBytes);
    }
    const list = values.length > 0 ? BigUint64Array.from(values, (value) => BigInt(addressOf(value))) : null;
    card.call('cuLaunchKernel', kernel, ...grid, ...block, sharedBytes, stream.handle, list, null);
  }

  return { parameters, check, launch };
}
