// Closes devices that were dropped without `close`. Each array refers to its device, so it goes only with the last one.
import { collectGarbage } from '../core/garbage.js';
import { oweTurn } from './collector.js';
import type { Engine } from './engine.js';

/** Fewer devices than this are an ordinary program, and should not pay for a collection. */
const LEAST_DEVICES = 4;

const owners = new Map<Engine, WeakRef<object>>();
const dropped = new FinalizationRegistry<Engine>((engine) => void engine.close());
let threshold = LEAST_DEVICES;

export function closeWhenDropped(device: object, engine: Engine): void {
  dropped.register(device, engine);
  owners.set(engine, new WeakRef(device));
  engine.onClose.add(() => void owners.delete(engine));
  oweTurn();
}

/** Looks for dropped devices when open ones have piled up. */
export function sweepDevices(): void {
  if (owners.size < threshold) return;
  collectGarbage();
  for (const [engine, owner] of owners) if (!owner.deref()) void engine.close();
  threshold = Math.max(LEAST_DEVICES, 2 * owners.size);
}
