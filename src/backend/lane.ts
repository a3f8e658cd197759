// Copies that block their thread. This is all of a back end that a worker thread uses.
import { CudaLane, LaneFailure } from './cuda/lane.js';
import type { Lane, LaneHandle } from './link.js';

/**
 * Runs `work` on this thread, and returns 0 or the status for `Link.laneError`. However it ends, nothing that it queued
 * is running afterwards.
 */
export function useLane(handle: LaneHandle, work: (lane: Lane) => void): number {
  try {
    new CudaLane(handle).use(work);
    return 0;
  } catch (error) {
    if (error instanceof LaneFailure) return error.status;
    throw error;
  }
}
