// Runs a suite on every back end: the CPU, and CUDA on a real GPU or else on the driver test double.
import assert from 'node:assert/strict';
import { after, afterEach, before, describe } from 'node:test';
import { devices, open, type Device, type OpenOptions } from 'pinlane';
import { useDriverDouble, withoutDriverDouble, type DriverDouble } from './driver-double.js';

export const hasGpu = (await devices()).some(({ id }) => id !== 'cpu');
/** The `skip` option of a test that needs real hardware. */
export const withoutGpu = !hasGpu && 'needs a GPU';

export interface Backend {
  id: 'cpu' | 'cuda';
  /** Set where the double stands in for the driver. It computes slowly, so keep arrays small there. */
  double: DriverDouble | undefined;
  /** A new device that is closed after the test. */
  open(options?: OpenOptions): Promise<Device>;
}

/** Defines a suite on one back end. On the double, each test also fails on a broken driver rule, and the suite on a leak. */
function onBackend(
  title: string,
  id: Backend['id'],
  double: DriverDouble | undefined,
  define: (backend: Backend) => void,
) {
  describe(title, () => {
    const opened: Device[] = [];
    let anchor: Device;
    // One device stays open, so that the context is not made anew for each test.
    before(async () => void (anchor = await open(id)));
    afterEach(async () => {
      double?.release();
      await Promise.all(opened.splice(0).map((device) => device.close()));
      assert.deepEqual(double?.violations() ?? [], []);
    });
    after(async () => {
      await anchor.close();
      assert.deepEqual(double?.leaks() ?? {}, {});
    });
    define({ id, double, open: async (options) => opened[opened.push(await open(id, options)) - 1] });
  });
}

export function onCuda(title: string, define: (backend: Backend) => void) {
  if (hasGpu) onBackend(`${title} on the GPU`, 'cuda', undefined, define);
  else if (withoutDriverDouble)
    describe(`${title} on CUDA`, { skip: withoutDriverDouble.replace('needs', 'needs a GPU, or') }, () => {});
  else onBackend(`${title} on the driver double`, 'cuda', useDriverDouble(), define);
}

export function onEveryBackend(title: string, define: (backend: Backend) => void) {
  onBackend(`${title} on the CPU`, 'cpu', undefined, define);
  onCuda(title, define);
}
