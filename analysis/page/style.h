#ifndef VERBATIM_ANALYSIS_PAGE_STYLE_H_
#define VERBATIM_ANALYSIS_PAGE_STYLE_H_

#include <string_view>

namespace verbatim::page {

inline constexpr std::string_view kStyle = R"css(
:root { color-scheme: light; --ink: #1f2933; --soft: #59636e; --rule: #dde2e7; --wash: #f5f7f9; }
* { box-sizing: border-box; }
body { margin: 0 auto; max-width: 1100px; padding: 40px 24px; color: var(--ink); background: #fff;
  font: 15px/1.5 system-ui, "Segoe UI", Helvetica, Arial, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 2px 0 4px; font-size: 30px; line-height: 1.2; }
h2 { margin: 40px 0 12px; padding-bottom: 6px; font-size: 19px; border-bottom: 1px solid var(--rule); }
h3 { margin: 24px 0 2px; font-size: 15px; }
p { margin: 4px 0 10px; }
code, pre { font: 13px/1.5 ui-monospace, "DejaVu Sans Mono", Menlo, Consolas, monospace; }
pre { margin: 8px 0; padding: 12px 14px; white-space: pre-wrap; background: var(--wash); border-radius: 6px; }
.kind { margin: 0; color: #0072b2; font-size: 12px; font-weight: 600; letter-spacing: .08em; text-transform: uppercase; }
.note, dt, footer { color: var(--soft); }
nav { display: flex; flex-wrap: wrap; gap: 2px 18px; margin-top: 14px; font-size: 14px; }
a, summary { color: #0072b2; text-decoration: none; cursor: pointer; }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 4px 18px; margin: 18px 0 0;
  padding: 14px 16px; background: var(--wash); border-radius: 6px; }
dd { margin: 0; }
.alert { margin-top: 14px; padding: 10px 14px; background: #fdeee4; border-left: 4px solid #d55e00; }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(440px, 100%), 1fr)); gap: 20px 32px; }
figure { margin: 0; break-inside: avoid; }
svg { display: block; width: 100%; max-width: 620px; height: auto; }
img { max-width: 100%; min-width: min(480px, 100%); image-rendering: pixelated; }
.scroll { overflow-x: auto; background: linear-gradient(to left, #fff 30%, #fff0) right / 60px 100% no-repeat local,
  linear-gradient(to left, #0003, #0000) right / 12px 100% no-repeat scroll; }
table { width: 100%; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: 6px 16px 6px 0; text-align: left; vertical-align: baseline; white-space: nowrap; border-bottom: 1px solid var(--rule); }
th { color: var(--soft); font-weight: 600; border-bottom-color: var(--soft); }
.number { text-align: right; }
.number + :not(.number) { padding-left: 16px; }
.long { min-width: 16em; white-space: normal; }
.good, .fair, .bad { padding: 1px 8px; font-weight: 600; border-radius: 10px; }
.good { color: #05603a; background: #dcf5e8; }
.fair { color: #6b4e00; background: #fdf1cc; }
.bad { color: #9c2c00; background: #fde3d6; }
details { margin: 8px 0; }
footer { margin-top: 40px; font-size: 13px; }
@media (max-width: 600px) {
  body { padding: 24px 14px; }
  h1 { font-size: 24px; }
  dl { display: block; }
  table { font-size: 13px; }
  th, td { padding-right: 10px; }
  th:first-child, td:first-child { min-width: 9.5em; white-space: normal; }
  dt { font-size: 13px; }
  dd + dt { margin-top: 8px; }
}
@media print { nav { display: none; } th, td { white-space: normal; } h2, h3 { break-after: avoid; } }
)css";

}  // namespace verbatim::page

#endif  // VERBATIM_ANALYSIS_PAGE_STYLE_H_
