// What to do about each kind of waste, in the words of the program's own framework or language.
import type { ProcessLog } from './log-file.js';

export interface Remedies {
  /** What gives cached memory back. */
  emptyCache: string;
  plans: string;
  free: string;
  pin: string;
  batch: string;
  wait: string;
  waitingFree: string;
}

const C: Remedies = {
  emptyCache: 'cudaMemPoolTrimTo(pool, 0)',
  plans: 'Reuse one plan for each shape, and call cufftDestroy on the others.',
  free: 'Call cudaFree on each, or allocate once and reuse it.',
  pin: 'Or reuse one buffer from cudaMallocHost.',
  batch: 'Put the data in one buffer, and call cudaMemcpy once.',
  wait: 'Queue more work before each cudaStreamSynchronize or cudaDeviceSynchronize.',
  waitingFree: 'Keep the block for the next round, or use cudaMallocAsync and cudaFreeAsync.',
};

const REMEDIES: Readonly<Record<string, Remedies>> = {
  PyTorch: {
    ...C,
    emptyCache: 'torch.cuda.empty_cache()',
    plans: 'Call torch.backends.cuda.cufft_plan_cache.clear(), or lower its max_size.',
    pin: 'Or reuse one tensor made with pin_memory=True.',
    batch: 'Keep the values on the card, join them with torch.stack, and call .cpu() or .cuda() once.',
    wait: 'Each .item(), print or if on a tensor waits for the card. Do that less often.',
    waitingFree: 'Call torch.cuda.empty_cache() less often.',
  },
  CuPy: {
    ...C,
    emptyCache: 'cupy.get_default_memory_pool().free_all_blocks()',
    plans: 'Call cupy.fft.config.get_plan_cache().clear(), or limit it with set_memsize, and then free_all_blocks().',
    pin: 'Or reuse one array from cupyx.empty_pinned, with a.set(host) and a.get(out=host).',
    batch: 'Keep the values on the card, join them with cupy.stack, and call .get() once.',
    wait: 'Each float(a), print or if on an array waits for the card. Do that less often.',
    waitingFree: 'Call free_all_blocks() less often.',
  },
  JAX: {
    ...C,
    plans: 'Call jax.clear_caches(), or pad inputs to fewer shapes.',
    pin: 'Or keep the array on the card with jax.device_put, and reuse it.',
    batch: 'Keep the values on the card, join them with jnp.stack, and call jax.device_get once.',
    wait: 'Move the loop into jax.jit, with jax.lax.scan.',
  },
  matlab: {
    ...C,
    emptyCache: 'reset(gpuDevice), which also clears every gpuArray,',
    plans: 'Transform fewer different sizes, or call reset(gpuDevice) between them.',
    free: 'Use clear on each gpuArray that is done with.',
    pin: 'Or call gpuArray and gather once, outside the loop.',
    batch: 'Keep the values in one gpuArray, and call gather once.',
    wait: 'Call gather and wait(gpuDevice) less often.',
    waitingFree: 'Preallocate the gpuArray, and assign into it.',
  },
  java: {
    ...C,
    free: 'The garbage collector does not free device memory: call cudaFree or close() on each, in a finally block.',
    pin: 'Or reuse one direct buffer from cudaHostAlloc in place of a Java array.',
  },
};

/** The framework that held most at the process's peak, or else its language. */
export function dialectOf(log: ProcessLog): string {
  const peaks = new Map<string, number>();
  for (const { library, at } of log.records.owner.map((record) => log.owner(record))) {
    if (Object.hasOwn(REMEDIES, library)) peaks.set(library, (peaks.get(library) ?? 0) + at.peak.bytes);
  }
  return [...peaks].sort((a, b) => b[1] - a[1])[0]?.[0] ?? log.language;
}

export function remediesIn(dialect: string): Remedies {
  return Object.hasOwn(REMEDIES, dialect) ? REMEDIES[dialect]! : C;
}
