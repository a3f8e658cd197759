// What NVIDIA's libraries are called, and where they get installed.
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';

export type NvidiaLibrary = 'cuda' | 'nvml' | 'cufft' | 'nvrtc' | 'cupti';

/** File names, newest first. Never a bare `.so`: in a toolkit that may be a stub. */
export function libraryNames(library: NvidiaLibrary, platform: string = process.platform): string[] {
  if (platform === 'win32') {
    return {
      cuda: ['nvcuda.dll'],
      nvml: ['nvml.dll'],
      cufft: ['cufft64_12.dll', 'cufft64_11.dll', 'cufft64_10.dll'],
      nvrtc: ['nvrtc64_130_0.dll', 'nvrtc64_120_0.dll', 'nvrtc64_112_0.dll'],
      cupti: [],
    }[library];
  }
  return {
    cuda: ['libcuda.so.1'],
    nvml: ['libnvidia-ml.so.1'],
    cufft: ['libcufft.so.12', 'libcufft.so.11', 'libcufft.so.10'],
    nvrtc: ['libnvrtc.so.13', 'libnvrtc.so.12', 'libnvrtc.so.11.2'],
    cupti: ['libcupti.so.13', 'libcupti.so.12'],
  }[library];
}

/** Where toolkits, conda and pip put NVIDIA's libraries. A `*` stands for any part of one folder's name. */
export function libraryFolders(
  environment: NodeJS.ProcessEnv = process.env,
  platform: string = process.platform,
): string[] {
  const named = (...names: string[]): string[] => names.flatMap((name) => environment[name] || []);
  const under = (roots: string[], ...tails: string[]): string[] =>
    roots.flatMap((root) => tails.map((tail) => join(root, tail)));
  const toolkits = named('CUDA_HOME', 'CUDA_PATH', 'CUDA_ROOT');
  const pythons = named('VIRTUAL_ENV', 'CONDA_PREFIX').concat(join(process.cwd(), '.venv'));
  const onPath = (environment['PATH'] ?? '').split(delimiter).filter(Boolean);
  if (platform === 'win32') {
    const installed = under(named('ProgramFiles'), 'NVIDIA GPU Computing Toolkit/CUDA/v*');
    const packages = under([...pythons, ...onPath], 'Lib/site-packages');
    return [
      ...under([...toolkits, ...installed], 'bin', 'bin/x64'),
      ...under(pythons, 'Library/bin', 'bin'),
      ...under(packages, 'nvidia/*/bin', 'nvidia/*/bin/x86_64', 'torch/lib'),
    ];
  }
  const prefixes = [...pythons, ...under(onPath, '..'), join(homedir(), '.local')];
  return [
    ...under([...toolkits, '/usr/local/cuda*', '/opt/cuda'], 'lib64', 'lib', 'extras/CUPTI/lib64'),
    ...under(prefixes, 'lib64', 'lib', 'lib/python3*/*-packages/nvidia/*/lib'),
    '/usr/lib/wsl/lib',
  ];
}
