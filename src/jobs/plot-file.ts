import { basename } from 'node:path';
import { invalidArgument } from '../core/errors.js';
import { checkPath } from '../formats/open-file.js';
import type { OutputPathOptions } from '../formats/output-path.js';
import { Output } from '../formats/output.js';
import { drawPlot, escapeText, type Plot } from './plot.js';
import type { Spectrum } from './spectrum.js';

export async function claimPlot(path: string, options: OutputPathOptions): Promise<Output> {
  if (!/\.(svg|html?)$/i.test(checkPath(path))) {
    throw invalidArgument(`Cannot tell from its name how to draw ${path}. End the name with .svg or .html.`);
  }
  return Output.claim(path, options);
}

export function meanSpectrumPlot(spectrum: Spectrum, input: string, axis: number, rate: number | undefined): Plot {
  return {
    spectrum,
    rate,
    title: `Mean spectrum of ${basename(input)}`,
    note: `Along axis ${axis}, ${spectrum.lines === 1 ? 'one line' : `over ${spectrum.lines} lines`}.`,
    quantity: 'Mean squared magnitude (dB)',
  };
}

function pageOf(plot: Plot): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escapeText(plot.title)}</title>
<style>svg { display: block; width: 100%; max-width: 1280px; height: auto; margin: auto }</style>
${drawPlot(plot)}</html>
`;
}

export async function writePlot(output: Output, plot: Plot): Promise<void> {
  await output.writeText([/\.svg$/i.test(output.name) ? drawPlot(plot) : pageOf(plot)]);
}
