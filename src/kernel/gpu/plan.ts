import type { KernelDescription, Walk } from '../description.js';
import { planMap } from './map.js';
import type { Program } from './program.js';
import { planReduce } from './reduce.js';
import { planScan } from './scan.js';
import { workloadOf } from './workload.js';

/** The code and the launches that carry out a description on a walk. They are the same on every card. */
export function planProgram(description: KernelDescription, walk: Walk, mostScratch: number): Program {
  const workload = workloadOf(description);
  switch (description.kind) {
    case 'map':
      return planMap(description, workload, walk);
    case 'reduce':
      return planReduce(description, workload, walk, mostScratch);
    case 'scan':
      return planScan(description, workload, walk, mostScratch);
  }
}
