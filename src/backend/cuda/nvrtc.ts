import { readdirSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import koffi from 'koffi';
import { invalidArgument, unsupported } from '../../core/errors.js';
import { OLDEST_ARCHITECTURE } from './card.js';
import { bindStatusFunctions, cString, loadToolkitLibrary, type StatusFunction } from './libraries.js';

const SIGNATURES = {
  nvrtcCreateProgram: 'void *, str, str, int, const char **, const char **',
  nvrtcDestroyProgram: 'void *',
  nvrtcAddNameExpression: 'uintptr_t, str',
  nvrtcGetLoweredName: 'uintptr_t, str, void *',
  nvrtcCompileProgram: 'uintptr_t, int, const char **',
  nvrtcGetProgramLogSize: 'uintptr_t, void *',
  nvrtcGetProgramLog: 'uintptr_t, void *',
  nvrtcGetPTXSize: 'uintptr_t, void *',
  nvrtcGetPTX: 'uintptr_t, void *',
  nvrtcGetCUBINSize: 'uintptr_t, void *',
  nvrtcGetCUBIN: 'uintptr_t, void *',
  nvrtcGetNumSupportedArchs: 'void *',
  nvrtcGetSupportedArchs: 'void *',
} as const;

export const NVRTC_ADVICE =
  "Install it with 'pip install nvidia-cuda-nvrtc-cu12' or 'conda install -c conda-forge cuda-nvrtc cuda-version=12', " +
  'name its file in PINLANE_NVRTC_LIBRARY, or pass PTX instead.';

export interface Compilation {
  readonly source: string;
  /** The name that messages give the source. */
  readonly file: string;
  readonly flags: readonly string[];
  /** The text of each file that the source may include. */
  /** A kernel, as C++ would name it, whose symbol is wanted. */
  readonly kernel?: string;
}

export interface Compiled {
  readonly ptx: string;
  /** Empty unless the flags name a real architecture. */
  readonly cubin: Buffer;
  readonly symbol: string | undefined;
}

/** NVIDIA's compiler as a library. */
export class Nvrtc {
  private readonly calls: Record<keyof typeof SIGNATURES, StatusFunction>;
  /** Keeps the library's companion loaded. */
  readonly companions: unknown[] = [];

  constructor(driverVersion: number, architecture = OLDEST_ARCHITECTURE) {
    const library = loadToolkitLibrary('nvrtc', { driverVersion, architecture });
    if (typeof library === 'string') throw unsupported(`Compiling CUDA C needs NVRTC (${library}). ${NVRTC_ADVICE}`);
    this.calls = bindStatusFunctions(library, SIGNATURES);
    if (!isAbsolute(library.path)) return;
    // NVRTC opens its built-ins by bare name, which the loader cannot find in a folder that it does not search.
    const folder = dirname(library.path);
    const builtins = readdirSync(folder).filter((name) => /nvrtc-builtins(64_\d+\.dll|\.so\.\d+\.\d+)$/.test(name));
    this.companions = builtins.map((name) => koffi.load(join(folder, name)));
  }

  /** Such as 90 for compute capability 9.0, in ascending order. */
  architectures(): number[] {
    const count = new Int32Array(1);
    this.calls.nvrtcGetNumSupportedArchs(count);
    const architectures = new Int32Array(count[0]!);
    this.calls.nvrtcGetSupportedArchs(architectures);
    return [...architectures];
  }

  private output(program: bigint, what: 'ProgramLog' | 'PTX' | 'CUBIN'): Buffer {
    const size = new BigUint64Array(1);
    this.calls[`nvrtcGet${what}Size`](program, size);
    const bytes = Buffer.alloc(Number(size[0]));
    if (bytes.length > 0) this.calls[`nvrtcGet${what}`](program, bytes);
    return bytes;
  }

  compile({ source, file, flags, kernel }: Compilation): Compiled {
    const handle = new BigUint64Array(1);
    this.calls.nvrtcCreateProgram(handle, source, file, 0, null, null);
    const program = handle[0]!;
    try {
      if (kernel !== undefined) this.calls.nvrtcAddNameExpression(program, kernel);
      if (this.calls.nvrtcCompileProgram(program, flags.length, flags) !== 0) {
        throw invalidArgument(`${kernel ?? file} did not compile:\n${cString(this.output(program, 'ProgramLog'))}`);
      }
      const name = new BigUint64Array(1);
      const named = kernel !== undefined && this.calls.nvrtcGetLoweredName(program, kernel, name) === 0;
      return {
        ptx: cString(this.output(program, 'PTX')),
        cubin: this.output(program, 'CUBIN'),
        symbol: named ? koffi.decode.string(name[0]) : undefined,
      };
    } finally {
      this.calls.nvrtcDestroyProgram(handle);
    }
  }
}
