// What the planner decides, as plain data from which each thread lays the plan out for itself.
import type { DType } from '../../../core/dtype.js';
import type { FftKind, Precision } from '../../fft.js';
import { layOutBluestein } from './bluestein.js';
import { layOutFourStep } from './four-step.js';
import { Layout, type Offset } from './layout.js';
import { slotLength, type Method } from './method.js';
import { layOutMixedRadix } from './mixed-radix.js';
import { Stages } from './stages.js';
import { layOutTile, type Tile } from './tile.js';
import type { Transform } from './transform.js';

/** How a line is computed. This alone decides the results, and it never depends on the number of threads. */
export interface Design {
  readonly kind: FftKind;
  readonly precision: Precision;
  readonly n: number;
  readonly sourceDType: DType;
  /** The real side has an even length, and is transformed as half as many complex values. */
  readonly folded: boolean;
  readonly method: Method;
  readonly lanes: number;
}

/** A design as one thread sees it. */
export interface Blueprint extends Design {
  readonly layout: Layout;
  readonly stages: Stages;
  readonly tile: Tile;
  readonly transform: Transform;
  readonly foldRoots: Offset | undefined;
  /** Bytes in a slot. */
  readonly pitch: number;
}

export function foldRootCount(n: number): number {
  return Math.floor(n / 4) + 1;
}

function layOut(method: Method, lanes: number, layout: Layout, stages: Stages): Transform {
  if (method.name === 'mixed radix') return layOutMixedRadix(method, layout);
  if (method.name === 'Bluestein') {
    return layOutBluestein(method, layOut(method.padded, lanes, layout, stages), lanes, layout, stages);
  }
  const first = layOut(method.first, layout.vectorLanes, layout, stages);
  const second = layOut(method.second, layout.vectorLanes, layout, stages);
  return layOutFourStep(method, first, second, layout, stages);
}

export function layOutDesign(design: Design, scratchStart: Offset): Blueprint {
  const { precision, n, sourceDType, folded, method, lanes } = design;
  const layout = new Layout(precision, scratchStart);
  const stages = new Stages();
  return {
    ...design,
    layout,
    stages,
    tile: layOutTile(sourceDType, layout),
    transform: layOut(method, lanes, layout, stages),
    foldRoots: folded ? layout.complexTable(foldRootCount(n)) : undefined,
    pitch: layout.slotPitch(Math.max(slotLength(method), folded ? method.n + 1 : method.n), lanes),
  };
}
