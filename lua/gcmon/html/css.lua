-- The style sheet of a page. It follows the reader's choice of light or dark.
return [[
:root {
  color-scheme: light dark;
  --page: #f4f5f8; --card: #fff; --tint: #f6f7fa; --edge: #e1e4eb; --grid: #eceef3;
  --ink: #171b26; --soft: #5b6475; --link: #1d5fd1; --found: #fff3c4;
  --c0: #2b7fe0; --c1: #e8a013; --c2: #d63a6a; --c3: #7d5be0; --c4: #12a58a; --c5: #7b8496;
  --c6: #d5d9e2;
  --good: #15804c; --warning: #b05f00; --critical: #c8283c;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0e1117; --card: #171b24; --tint: #1d222d; --edge: #2b3240; --grid: #232936;
    --ink: #e7eaf1; --soft: #9aa4b7; --link: #7fb2ff; --found: #4a3f12;
    --c0: #4f9df7; --c1: #f2b63f; --c2: #f4648e; --c3: #a288f7; --c4: #2fc7aa; --c5: #8e98ab;
    --c6: #3a4254;
    --good: #4cc98a; --warning: #f2ae49; --critical: #ff7583;
  }
}
.c0 { --c: var(--c0); } .c1 { --c: var(--c1); } .c2 { --c: var(--c2); }
.c3 { --c: var(--c3); } .c4 { --c: var(--c4); } .c5 { --c: var(--c5); }
.c6 { --c: var(--c6); }

/* The page */
* { box-sizing: border-box; }
html { scroll-padding-top: 64px; }
body {
  margin: 0; background: var(--page); color: var(--ink);
  font: 14px/1.5 -apple-system, "Segoe UI", Roboto, "Noto Sans", "Liberation Sans", sans-serif;
}
main { max-width: 1440px; margin: auto; padding: 0 24px 40px; }
h1, h2, h3, p, dl, dd, figure { margin: 0; }
h1, h2, h3, p, dd { overflow-wrap: anywhere; }
h1 { font-size: 28px; line-height: 1.25; letter-spacing: -.02em; }
h1 small { color: var(--soft); font-size: 16px; font-weight: 400; letter-spacing: 0; }
h2 { font-size: 16px; }
h3 { font-size: 14px; }
a { color: var(--link); text-decoration: none; }
a:hover { text-decoration: underline; }
code {
  padding: 1px 5px; border: 1px solid var(--edge); border-radius: 5px; background: var(--tint);
  font: .9em ui-monospace, Menlo, Consolas, "Liberation Mono", monospace;
}
header { padding: 24px 0 10px; }
footer { margin-top: 20px; text-align: center; }
article + article, section + article { margin-top: 32px; }
.note { color: var(--soft); font-size: 12.5px; }
.kicker {
  color: var(--soft); font-size: 11px; font-weight: 700; letter-spacing: .1em;
  text-transform: uppercase;
}
header p + p, header h1 + p { color: var(--soft); }
nav {
  position: sticky; top: 0; z-index: 3; display: flex; gap: 2px; margin: 0 -10px; padding: 6px 0;
  overflow-x: auto; scrollbar-width: none; background: var(--page); white-space: nowrap;
}
nav a { padding: 4px 10px; border-radius: 7px; color: var(--soft); font-weight: 500; }
nav a:hover { background: var(--card); color: var(--ink); text-decoration: none; }

/* Cards */
section, .grid > figure, .tiles > div {
  min-width: 0; padding: 14px 18px; border: 1px solid var(--edge); border-radius: 12px;
  background: var(--card);
}
section, .grid, .tiles, .banner { margin-top: 12px; }
section > * + * { margin-top: 10px; }
section > h2 + p { margin-top: 2px; }
section:has(> h2 + p:last-child) { display: flex; flex-wrap: wrap; align-items: baseline; }
section > h2:has(+ p:last-child) { margin-right: 14px; }
section > h3 { margin-top: 18px; }
.grid { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 12px; }
.grid > section { margin: 0; }
.tiles { display: grid; grid-template-columns: repeat(6, minmax(0, 1fr)); gap: 12px; }
.tiles dt { color: var(--soft); font-size: 12.5px; }
.tiles dt + dd { font-size: 24px; font-weight: 650; line-height: 1.35; letter-spacing: -.02em; }
.facts {
  display: grid; grid-template-columns: repeat(auto-fill, minmax(min(340px, 100%), 1fr));
  column-gap: 36px;
}
.facts > div {
  display: flex; justify-content: space-between; gap: 16px; padding: 5px 0;
  border-bottom: 1px solid var(--grid);
}
.facts > .wide { grid-column: 1 / -1; }
.facts dt { flex: none; color: var(--soft); }
.facts dd { text-align: right; }
dt[title], dt[data-help] { cursor: help; }

/* Findings */
.good { --c: var(--good); } .info { --c: var(--link); }
.warning { --c: var(--warning); } .critical { --c: var(--critical); }
.finding, .banner {
  padding: 8px 14px; border-left: 3px solid var(--c); border-radius: 0 8px 8px 0;
  background: color-mix(in srgb, var(--c) 8%, var(--card));
}
.finding h3 { color: var(--c); }
.finding h3 small { margin-left: 8px; color: var(--soft); font-weight: 400; }
.finding p { margin-top: 3px; }
.finding a { margin-right: 10px; white-space: nowrap; }
summary { color: var(--soft); font-size: 12.5px; cursor: pointer; }

/* Charts */
figcaption { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0 16px; }
.legend { display: flex; flex-wrap: wrap; gap: 0 12px; margin: 0; padding: 0; list-style: none; }
.legend li { color: var(--soft); font-size: 12px; }
.legend li::before {
  content: ""; display: inline-block; width: 9px; height: 9px; margin-right: 5px;
  border-radius: 3px; background: var(--c);
}
.plot { padding: 14px 14px 28px 62px; }
.plot > svg { display: block; width: 100%; height: 190px; }
.plot svg { overflow: visible; }
.plot text { fill: var(--soft); font-size: 11px; }
.plot .x { text-anchor: middle; }
.plot .y { text-anchor: end; dominant-baseline: central; }
.plot line.grid { stroke: var(--grid); shape-rendering: crispEdges; }
.plot line.mark { stroke: var(--soft); stroke-dasharray: 3 3; }
.plot text.mark {
  fill: var(--ink); stroke: var(--card); stroke-width: 4px; stroke-linejoin: round;
  paint-order: stroke;
}
.plot path { fill: none; stroke: var(--c); vector-effect: non-scaling-stroke; }
.plot path.line { stroke-width: 1.5px; stroke-linejoin: round; }
.plot path.area { fill: var(--c); fill-opacity: .75; stroke: none; }
.plot path.ranges { stroke-width: 3px; stroke-opacity: .25; }
.plot circle { fill: var(--c); fill-opacity: .8; }
.plot .points circle.near { r: 5px; fill-opacity: 1; stroke: var(--ink); stroke-width: 2px; }
.plot:has(.near) { cursor: pointer; }
.plot rect { fill: var(--c, var(--c0)); }
.plot .bars rect { stroke: var(--card); stroke-width: .75px; }
.plot rect[data-help]:hover { opacity: .7; }
.lanes rect { shape-rendering: crispEdges; }
#tip {
  position: fixed; z-index: 9; max-width: min(340px, 90vw); padding: 7px 11px; border-radius: 8px;
  background: var(--ink); color: var(--card); font-size: 12.5px; white-space: pre-line;
  pointer-events: none;
}

/* Tables */
.scroll { overflow-x: auto; }
table {
  width: 100%; border-spacing: 0; font-size: 12.5px; font-variant-numeric: tabular-nums;
}
table.narrow { width: auto; min-width: min(100%, 780px); }
th, td { padding: 4px 9px; background: var(--card); text-align: right; }
td { border-bottom: 1px solid var(--grid); white-space: nowrap; }
.text { text-align: left; }
th { border-bottom: 1px solid var(--edge); color: var(--soft); font-weight: 600; }
th { line-height: 1.25; vertical-align: bottom; }
th[tabindex] { cursor: pointer; user-select: none; }
th[data-help] { text-decoration: underline dotted var(--c5); text-underline-offset: 3px; }
th[tabindex]:hover, th[aria-sort] { color: var(--link); }
th[aria-sort=ascending]::after { content: "\a0\2191"; }
th[aria-sort=descending]::after { content: "\a0\2193"; }
.groups td { border: 0; }
.groups th {
  border-inline: 5px solid var(--card); color: var(--ink); text-align: center; white-space: nowrap;
}
tr:not(.groups) > :first-child { position: sticky; left: 0; z-index: 1; }
tbody td:first-child { box-shadow: inset 3px 0 var(--c, transparent); }
tbody tr:hover td { background: var(--tint); }
tbody tr:target td { background: var(--found); }
td i {
  display: inline-block; width: 80px; height: 7px; margin-left: 9px; border-radius: 4px;
  background: linear-gradient(90deg, var(--c, var(--c0)) var(--share), var(--edge) 0);
}
.pager { display: flex; align-items: center; gap: 6px; color: var(--soft); font-size: 12.5px; }
.pager span { margin-right: auto; }
button {
  padding: 3px 11px; border: 1px solid var(--edge); border-radius: 7px; background: var(--card);
  color: var(--ink); font: inherit; cursor: pointer;
}
button:hover { background: var(--tint); }
button:disabled { opacity: .4; cursor: default; }
/* Laying out thousands of rows that are about to be paged would take seconds. */
.loading tbody tr:nth-child(n + 26) { display: none; }

@media (max-width: 1000px) {
  .grid { grid-template-columns: minmax(0, 1fr); }
  .tiles { grid-template-columns: repeat(3, minmax(0, 1fr)); }
}
@media (max-width: 560px) {
  main { padding: 0 12px 24px; }
  h1 { font-size: 22px; }
  section, .grid > figure, .tiles > div { padding: 12px; }
  .tiles { grid-template-columns: repeat(2, minmax(0, 1fr)); }
  .tiles dt + dd { font-size: 20px; }
  .ticks text:nth-of-type(even) { display: none; }
  tr:not(.groups) > .text:first-child { position: static; }
}
@media print {
  nav, button { display: none; }
  figure, .finding { break-inside: avoid; }
}
]]
