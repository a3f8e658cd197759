// Builds a report as one file. Every string that goes into a page is escaped, unless it is `Markup` already.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { escapeMarkup } from '../../core/markup.js';
import { STYLE } from './style.js';

const LONGEST_SITE = 38;

export class Markup {
  constructor(readonly source: string) {}
}

type Content = string | number | Markup | readonly Content[];

function render(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (typeof content === 'object') return content.map(render).join('');
  return escapeMarkup(String(content));
}

export function html(parts: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(String.raw({ raw: parts }, ...contents.map(render)));
}

/** The columns after the first `textColumns` are figures. */
export function table(headings: readonly string[], rows: readonly (readonly Content[])[], textColumns: number): Markup {
  const classOf = (column: number): string => (column < textColumns ? 'text' : 'figure');
  const head = headings.map((heading, column) => html`<th class="${classOf(column)}">${heading}</th>`);
  const body = rows.map(
    (row) =>
      html`<tr>
        ${row.map((cell, column) => html`<td class="${classOf(column)}">${cell}</td>`)}
      </tr>`,
  );
  return html`<div class="scroll">
    <table>
      <tr>
        ${head}
      </tr>
      ${body}
    </table>
  </div>`;
}

/** Text on one line, cut where it is too long; all of it shows under the pointer. */
export function oneLine(text: string, tag: 'span' | 'code' = 'span'): Markup {
  return html`<${tag} class="one-line" title="${text}">${text}</${tag}>`;
}

/** A line of the user's, over its code. */
export function lineCell({ site, code }: { site: string; code: string }): Markup {
  return html`${oneLine(site.length > LONGEST_SITE ? `…${site.slice(1 - LONGEST_SITE)}` : site)}${oneLine(code, 'code')}`;
}

export function figures(values: Record<string, string>): Markup {
  return html`<div class="figures">
    ${Object.entries(values).map(([label, value]) => html`<div><b>${value}</b>${label}</div>`)}
  </div>`;
}

function readChartLibrary(file: string): string {
  return readFileSync(createRequire(import.meta.url).resolve(`uplot/dist/${file}`), 'utf8');
}

/** The compiled modules end to end, each after those that it imports from, which makes its imports needless. */
function scriptOf(entry: string): string {
  const modules = ['../../core/size.js', '../units.js', './page/plot.js', `./page/${entry}.js`];
  const sources = modules.map((path) =>
    readFileSync(new URL(path, import.meta.url), 'utf8').replace(/^import .*$/gm, ''),
  );
  // A browser turns line ends into \n before it checks the script's hash.
  return [readChartLibrary('uPlot.iife.min.js'), ...sources].join('\n').replace(/\r\n?/g, '\n');
}

/** A whole page, which runs `page/ENTRY.ts` on `data`. Its policy allows that one script, and no network. */
export function renderPage(title: string, body: Markup, entry: 'timeline' | 'speeds', data: object): string {
  const script = scriptOf(entry);
  const hash = createHash('sha256').update(script).digest('base64');
  return [
    '<!doctype html><html lang="en"><meta charset="utf-8">',
    '<meta name="viewport" content="width=device-width, initial-scale=1">',
    `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash}'">`,
    `<title>${render(title)}</title><style>${readChartLibrary('uPlot.min.css')}${STYLE}</style>`,
    `<main><h1>${render(title)}</h1>${body.source}</main>`,
    `<script type="application/json" id="data">${JSON.stringify(data).replaceAll('<', '\\u003c')}</script>`,
    `<script type="module">${script}</script></html>\n`,
  ].join('\n');
}
