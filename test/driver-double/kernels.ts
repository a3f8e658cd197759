// Runs a few lines of PTX on the double, for the tests of its interpreter.
import { useDriverDouble } from '../support/driver-double.js';
import { call, make, pointersTo, status, text } from './direct.js';

export interface Probe {
  /** Goes before the entry. */
  declarations?: string;
  blocks?: number;
  threads?: number;
  sharedBytes?: number;
}

/** The body finds its data at `%data`, its index in `%thread`, and the word of that index at `%mine`. */
export function moduleAround(body: string, declarations = ''): Buffer {
  return text(`.version 7.0
    .target sm_60
    .address_size 64
    ${declarations}
    .visible .entry probe(.param .u64 data) {
      .reg .pred %p<4>;
      .reg .b16 %h<4>;
      .reg .b32 %r<8>, %thread;
      .reg .b64 %rd<4>, %data, %mine;
      .reg .f32 %f<4>;
      .reg .f64 %fd<4>;
      ld.param.u64 %data, [data];
      mov.u32 %thread, %tid.x;
      mad.wide.u32 %mine, %thread, 4, %data;
      ${body}
    }`);
}

export function startAfresh(): void {
  useDriverDouble().reset();
  call('cuInit', 0);
  call('cuCtxSetCurrent', make('cuDevicePrimaryCtxRetain', 0));
}

/** Runs the body on `data`, in place, and gives the status of the wait for it. */
export function attempt(body: string, data: ArrayBufferView, probe: Probe = {}): number {
  const { declarations, blocks = 1, threads = 1, sharedBytes = 0 } = probe;
  const module = make('cuModuleLoadData', moduleAround(body, declarations));
  const kernel = make('cuModuleGetFunction', module, text('probe'));
  const address = make('cuMemAlloc_v2', data.byteLength);
  const parameter = BigInt64Array.of(BigInt(address));
  call('cuMemcpyHtoDAsync_v2', address, data, data.byteLength, 0);
  call('cuLaunchKernel', kernel, blocks, 1, 1, threads, 1, 1, sharedBytes, 0, pointersTo(parameter), 0);
  const outcome = status('cuCtxSynchronize');
  if (outcome !== 0) return outcome;
  call('cuMemcpyDtoHAsync_v2', data, address, data.byteLength, 0);
  call('cuModuleUnload', module);
  return outcome;
}
