// The tools that the other tests here stand on.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { scratchFolder, until } from '../support/environment.js';
import {
  compileForWindows,
  pinlaneOnWindows,
  runWindows,
  startWindows,
  windowsNode,
  windowsJava,
  windowsPath,
  windowsPython,
  withoutWine,
} from '../support/wine.js';

function fileWith(name: string, text: string) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, text);
  return path;
}

const ALLOCATE = `
#include <cuda.h>
#include <stdio.h>
int main(int count, char **args) {
  CUcontext context;
  CUdeviceptr address;
  size_t available, total;
  if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context)) return 1;
  if (cuMemAlloc(&address, 1ull << 32) || cuMemGetInfo(&available, &total)) return 2;
  printf("%s %.0f\\n", args[1], (double)(total - available));
  return 7;
}`;

describe('under Wine', { skip: withoutWine }, () => {
  test('a C program links against the driver double', async () => {
    const program = compileForWindows(fileWith('allocate.c', ALLOCATE), '-lcuda');
    const result = await runWindows(program, ['a "b"'], { double: { contextCost: 1000 } });
    assert.deepEqual(result, { status: 7, stdout: `a "b" ${2 ** 32 + 1000}\n`, stderr: '' });
  });

  test("Python finds NVML, which shares the driver's state", async () => {
    const program = `import ctypes as c
nvml, card, memory = c.CDLL('nvml.dll', winmode=0), c.c_void_p(), (c.c_uint64 * 3)()
nvml.nvmlInit_v2(); nvml.nvmlDeviceGetHandleByPciBusId_v2(b'0000:01:00.0', c.byref(card)); nvml.nvmlDeviceGetMemoryInfo(card, memory)
print(memory[0], c.CDLL('nvcuda.dll', winmode=0).double_call_count(b'nvmlInit'))`;
    const { stdout, stderr } = await runWindows(windowsPython, ['-c', program], { double: { memory: 6e9 } });
    assert.equal(stdout, '6000000000 1\n', stderr);
  });

  test('Ctrl-C reaches a program and its child', async () => {
    const wait = `process.on('SIGINT', () => process.exit(5)); console.log('ready'); setInterval(() => {}, 1000);`;
    const parent = `process.on('SIGINT', () => {});
      child_process.spawn(process.execPath, ['-e', process.argv[1]], { stdio: 'inherit' }).on('exit', process.exit);`;
    const { printed, interrupt, ended } = startWindows(windowsNode, ['-e', parent, wait]);
    await until(() => printed().stdout);
    interrupt();
    assert.equal((await ended).status, 5);
  });

  test('Java runs', async () => {
    const source =
      'class Name { public static void main(String[] a) { System.out.print(System.getProperty("os.name")); } }';
    const { stdout, stderr } = await runWindows(windowsJava, [windowsPath(fileWith('Name.java', source))]);
    assert.equal(stdout, 'Windows 10', stderr);
  });

  test('the installed package finds the driver by its name', async () => {
    const listed = async (double?: object) => {
      const { status, stdout, stderr } = await pinlaneOnWindows(['memory', '--json'], { double });
      assert.equal(status, 0, stderr);
      return JSON.parse(stdout).devices.map(({ id }) => id);
    };
    assert.deepEqual(await listed(), ['cpu']);
    assert.deepEqual(await listed({}), ['cuda:0']);
  });
});
