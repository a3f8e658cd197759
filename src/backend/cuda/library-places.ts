// What NVIDIA's libraries are called, and where they get installed.
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';

export type NvidiaLibrary = 'cuda' | 'nvml' | 'cufft' | 'nvrtc' | 'cupti';

/** File names, newest first; a `*` stands for a version. Never a bare `.so`: in a toolkit that may be a stub. */
export function libraryNames(library: NvidiaLibrary, platform: string = process.platform): string[] {
  if (platform === 'win32') {
    return {
      cuda: ['nvcuda.dll'],
      nvml: ['nvml.dll'],
      cufft: ['cufft64_12.dll', 'cufft64_11.dll', 'cufft64_10.dll'],
      nvrtc: ['nvrtc64_130_0.dll', 'nvrtc64_120_0.dll', 'nvrtc64_112_0.dll'],
      cupti: ['cupti64_*.dll'],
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

/** Where toolkits, conda, pip and MATLAB put NVIDIA's libraries. A `*` stands for any part of one folder's name. */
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
    const programs = named('ProgramFiles');
    const installed = under(programs, 'NVIDIA GPU Computing Toolkit/CUDA/v*');
    // The PATH has a Python's own folder, or the Scripts folder in it.
    const packages = [
      ...under([...pythons, ...onPath, ...under(onPath, '..')], 'Lib/site-packages'),
      ...under(named('APPDATA'), 'Python/Python3*/site-packages'),
      ...under(named('LOCALAPPDATA'), 'Programs/Python/Python3*/Lib/site-packages'),
    ];
    return [
      ...onPath,
      ...under([...toolkits, ...installed], 'bin', 'bin/x64', 'extras/CUPTI/lib64'),
      ...under(pythons, 'Library/bin', 'Library/bin/x64', 'bin'),
      ...under(packages, 'nvidia/*/bin', 'nvidia/*/bin/x86_64', 'torch/lib'),
      ...under(programs, 'NVIDIA Corporation/NVSMI', 'MATLAB/R*/bin/win64'),
    ];
  }
  const prefixes = [...pythons, ...under(onPath, '..'), join(homedir(), '.local')];
  return [
    ...under([...toolkits, '/usr/local/cuda*', '/opt/cuda'], 'lib64', 'lib', 'extras/CUPTI/lib64'),
    ...under(prefixes, 'lib64', 'lib', 'lib/python3*/*-packages/nvidia/*/lib'),
    '/usr/lib/wsl/lib',
  ];
}
