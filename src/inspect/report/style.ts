/** The charts read their colours from these variables too. */
export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #ffffff; --panel: #f3f5f8; --ink: #1b2129; --quiet: #59636f; --rule: #dfe3e9;
  --blue: #2563c9; --orange: #b85408; --green: #15794f; --purple: #8250c8; --red: #c42f45; --teal: #0b7c8c;
  --olive: #7d7100; --pink: #c03d96; --grey: #7d8793;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #14171c; --panel: #1f242c; --ink: #e5e9ef; --quiet: #9ca6b3; --rule: #303742;
    --blue: #6ea8ff; --orange: #f5a25d; --green: #55c995; --purple: #bb98f5; --red: #ff8091; --teal: #4fcbdb;
    --olive: #d1c552; --pink: #f28ad0; --grey: #7d8793;
  }
}
:root {
  --kernel: var(--blue); --copy: var(--orange); --allocate: var(--green); --free: var(--red); --wait: var(--grey);
  --upkeep: var(--purple);
  --live: var(--blue); --cached: var(--grey); --plans: var(--purple); --workspace: var(--green); --pinned: var(--orange);
  --libraries: var(--green); --context: var(--olive); --pinlane: var(--teal); --unexplained: var(--red);
}
body { margin: 0; background: var(--page); color: var(--ink); font: 14px/1.45 system-ui, sans-serif; }
main { max-width: 1180px; margin: auto; padding: 20px 24px 48px; }
h1 { font-size: 22px; margin: 0; }
h2 { font-size: 16px; margin: 24px 0 4px; }
h1, h2, p, td.text { overflow-wrap: anywhere; }
p { margin: 6px 0; }
code { display: block; color: var(--quiet); font: 12px ui-monospace, monospace; }
.quiet, th { color: var(--quiet); }
.note { background: var(--panel); border-left: 3px solid var(--orange); padding: 5px 10px; }
.figures { display: flex; flex-wrap: wrap; gap: 10px; margin: 12px 0; }
.figures div { flex: 1 0 110px; background: var(--panel); color: var(--quiet); border-radius: 6px; padding: 8px 14px; }
.figures b { display: block; color: var(--ink); font-size: 20px; }
.columns { display: flex; flex-wrap: wrap; gap: 0 28px; }
.columns > div { flex: 1 1 300px; min-width: 0; }
.columns > .wide { flex: 1.5 1 450px; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-size: 13px; }
th, td { padding: 4px 6px; border-bottom: 1px solid var(--rule); text-align: left; vertical-align: top; }
td.text { min-width: 70px; }
.figure { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.swatch { display: inline-block; width: 10px; height: 10px; border-radius: 2px; margin: 0 5px 0 2px; }
.kernel { background: var(--kernel); } .copy { background: var(--copy); } .allocate { background: var(--allocate); }
.free { background: var(--free); } .wait { background: var(--wait); } .upkeep { background: var(--upkeep); }
.faster { color: var(--green); } .slower { color: var(--red); } .same { color: var(--blue); }
.unknown { color: var(--quiet); }
.interval { display: block; width: 100%; min-width: 200px; height: 14px; }
.interval rect { fill: var(--rule); } .interval line { stroke: currentColor; stroke-width: 2; }
.interval circle { fill: currentColor; } .interval .even { stroke: var(--quiet); stroke-width: 1; }
.interval.axis { height: 20px; color: var(--quiet); } .axis line { stroke-width: 1; }
.axis text { fill: currentColor; font-size: 11px; text-anchor: middle; }
.intervals table { table-layout: fixed; min-width: 760px; } .intervals th:first-child { width: 70px; }
.uplot { font-family: inherit; width: auto; } .u-legend { width: auto; font-size: 12px; }
.u-legend th, .u-legend td { border: 0; padding: 2px 4px; }
.u-legend.u-live th::after { content: none; }
.u-legend .u-series:first-child .u-marker { display: none; }
.one-line { display: block; max-width: 270px; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.named { display: flex; align-items: baseline; white-space: nowrap; } .named .swatch { flex: none; }
.named .one-line { max-width: 220px; } .note b { margin-right: 6px; }
.share { display: block; height: 10px; min-width: 1px; margin-top: 4px; } td:has(.share) { width: 15%; }
.u-select { background: #8884; }
#tip {
  position: fixed; z-index: 1; max-width: 420px; padding: 6px 10px; pointer-events: none; white-space: pre-line;
  overflow-wrap: anywhere; background: var(--panel); border: 1px solid var(--quiet); border-radius: 6px; font-size: 13px;
}
`;
