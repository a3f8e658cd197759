// Device memory that another process owns.
import koffi from 'koffi';
import type { Address, Backend } from '../backend.js';
import { CudaBackend } from './backend.js';
import { STATUS } from './driver.js';

export interface ImportedMemory {
  readonly address: Address;
  /** Call it when no queued work uses the memory, and before its owner frees it. */
  close(): void;
}

export interface MemoryImporter {
  /** Names the card to a process that may number its cards otherwise. */
  readonly busId: string;
  /** `handle` is the 64 bytes of a `CUipcMemHandle`. */
  import(handle: Uint8Array): ImportedMemory;
}

const LAZY_ENABLE_PEER_ACCESS = 1;

/** Undefined for a back end that is not a GPU. */
export function memoryImporter(backend: Backend): MemoryImporter | undefined {
  if (!(backend instanceof CudaBackend)) return undefined;
  const { card } = backend;
  const library = card.driver.library.handle;
  return {
    busId: card.busId,
    import(handle) {
      // The handle goes by value.
      const handleType = koffi.struct({ reserved: koffi.array('uint8_t', handle.length) });
      const openHandle = library.func('cuIpcOpenMemHandle_v2', 'int', ['void *', handleType, 'uint']);
      const closeHandle = library.func('int cuIpcCloseMemHandle(uint64_t)');
      const result = new BigUint64Array(new ArrayBuffer(8));
      card.enter();
      const status = openHandle(result, { reserved: [...handle] }, LAZY_ENABLE_PEER_ACCESS) as number;
      if (status !== STATUS.success) throw card.error('cuIpcOpenMemHandle', status);
      const address = Number(result[0]);
      const close = (): void => {
        card.driver.raw.cuCtxSetCurrent(card.context);
        closeHandle(address);
      };
      return { address, close };
    },
  };
}
