import { invalidArgument } from '../core/errors.js';
import { checkPath } from '../formats/open-file.js';
import { checkReplaceable, type OutputPathOptions } from '../formats/output-path.js';
import { writeText } from '../formats/write-text.js';
import { drawPlot, escapeText, titleOf, type Plot } from './plot.js';

export async function checkPlotPath(path: string, options: OutputPathOptions): Promise<void> {
  if (!/\.(svg|html?)$/i.test(checkPath(path))) {
    throw invalidArgument(`Cannot tell from its name how to draw ${path}. End the name with .svg or .html.`);
  }
  await checkReplaceable(path, options);
}

function pageOf(plot: Plot): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escapeText(titleOf(plot))}</title>
<style>svg { display: block; width: 100%; max-width: 1280px; height: auto; margin: auto }</style>
${drawPlot(plot)}</html>
`;
}

export async function writePlot(path: string, plot: Plot): Promise<void> {
  await writeText(path, [/\.svg$/i.test(path) ? drawPlot(plot) : pageOf(plot)]);
}
