// Chooses the code for a transform: one pass where a line fits the chip, and else a relay of passes. A length with a
// large prime factor goes the same two ways by Bluestein's method.
import { unsupported } from '../../../core/errors.js';
import type { FftPlanner, FftRecipe } from '../../fft.js';
import type { CudaLink } from '../link.js';
import type { Stream } from '../stream.js';
import { chipOf } from '../transforms.js';
import { bluesteinRecipe } from './bluestein.js';
import { filterRecipe } from './filter.js';
import type { Grid } from './grid-passes.js';
import { chirpedGrid, plainGrid } from './grids.js';
import { onePassRecipe } from './one-pass.js';
import { relayRecipe } from './relay.js';

/** A benchmark or a test may pass a smaller `chip` than the card's. */
export function cudaFftPlanner(stream: Stream, link: CudaLink, chip = chipOf(stream.card)): FftPlanner {
  return (problem, scratchLimit): FftRecipe => {
    const site = { stream, link, precision: problem.precision, chip };
    const relayed = (grid: Grid | undefined): FftRecipe | undefined =>
      grid && relayRecipe(site, problem, grid, scratchLimit);
    const recipe =
      onePassRecipe(site, problem) ??
      relayed(plainGrid(problem)) ??
      bluesteinRecipe(site, problem) ??
      relayed(chirpedGrid(problem));
    if (!recipe) throw unsupported(`A line of ${problem.n} values is too long for a GPU. Use a shorter length.`);
    return { ...recipe, filtering: (responseDType) => filterRecipe(site, problem, responseDType) };
  };
}
