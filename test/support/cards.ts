import assert from 'node:assert/strict';
import { afterEach } from 'node:test';
import { open, type Device } from 'pinlane';
import { useDriverDouble, type DoubleSettings } from './driver-double.js';

/** For a suite whose tests each set up the driver double anew. A test fails if it breaks a rule or leaks. */
export function useCards() {
  const double = useDriverDouble();
  const opened: Device[] = [];

  /** A device on each card. */
  async function openCards(settings: DoubleSettings = {}, options = {}) {
    double.configure(settings);
    for (let card = 0; card < (settings.devices ?? 1); card++) opened.push(await open(`cuda:${card}`, options));
    return [...opened];
  }

  async function closeAndCheck(label?: string) {
    double.release();
    await Promise.all(opened.splice(0).map((device) => device.close()));
    const found = { violations: double.violations(), leaks: double.leaks() };
    double.reset();
    assert.deepEqual(found, { violations: [], leaks: {} }, label);
  }

  afterEach(() => closeAndCheck());
  return { double, openCards, closeAndCheck };
}
