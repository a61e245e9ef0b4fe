"""The CSS for `render.html`. Its colours are mixed from the colour of the text around it, so they suit any theme."""

STYLE = """\
.sp-answer {
  --sp-faint: color-mix(in srgb, currentColor 72%, transparent);
  --sp-rule: color-mix(in srgb, currentColor 16%, transparent);
  --sp-accent: color-mix(in srgb, #2f6fed 72%, currentColor);
  --sp-right: color-mix(in srgb, #17a057 68%, currentColor);
  --sp-wrong: color-mix(in srgb, #ee3b35 76%, currentColor);
  --sp-unsure: color-mix(in srgb, #d98a00 66%, currentColor);
  line-height: 1.5;
  overflow-wrap: anywhere;
  text-align: left;
}
.sp-answer math, .sp-line, .sp-sign, .sp-table td {
  font-family: "Latin Modern Math", "STIX Two Math", "Cambria Math", "Noto Sans Math", math, serif;
}
.sp-answer math { padding: 0.15em 0; }
.sp-answer mfrac > * { padding: 0.08em 0.1em; }
.sp-answer munder { padding-bottom: 0.2em; }
.sp-answer code { font-size: 0.92em; }
.sp-line { font-size: 1.15em; min-width: 0; overflow: auto hidden; padding: 0.2em 0; }
@media (max-width: 480px) { .sp-answer .sp-line, .sp-answer .sp-sign { font-size: 1em; } }
/* A phone would hide that the line goes on. */
.sp-line::-webkit-scrollbar, .sp-table::-webkit-scrollbar { height: 5px; width: 5px; }
.sp-line::-webkit-scrollbar-thumb, .sp-table::-webkit-scrollbar-thumb { background: var(--sp-faint); }
.sp-plain, .sp-result { white-space: pre-wrap; }
.sp-result { color: var(--sp-accent); }
.sp-group { align-items: baseline; display: inline-flex; flex-wrap: wrap; }
.sp-tied { display: inline-block; }
.sp-long { display: inline-block; max-height: 12em; max-width: 100%; overflow-y: auto; vertical-align: top; }
.sp-remark, .sp-note, .sp-why { color: var(--sp-faint); font-size: 0.9em; }
.sp-remark { margin: 0.2em 0; white-space: pre-wrap; }
.sp-remark > div + div { margin-top: 0.25em; }
.sp-note { margin-top: 0.35em; }

.sp-step { align-items: baseline; display: flex; gap: 0.5em; margin-top: 0.3em; }
.sp-mark { flex: none; font-weight: 700; text-align: center; width: 1.2em; }
.sp-right .sp-mark, .sp-rounded .sp-mark { color: var(--sp-right); }
.sp-wrong .sp-mark, .sp-wrong + .sp-remark { color: var(--sp-wrong); }
.sp-unsure .sp-mark { color: var(--sp-unsure); }
.sp-check-correct > :first-child .sp-result { color: var(--sp-right); }
.sp-check-wrong > :first-child .sp-result { color: var(--sp-wrong); }
.sp-check-undecided > :first-child .sp-result { color: var(--sp-unsure); }
.sp-step + .sp-remark { margin: 0 0 0.5em 2.2em; }
.sp-check-wrong > .sp-remark:has(+ .sp-chain) { border-top: 1px solid var(--sp-rule); padding-top: 0.5em; }
.sp-step + .sp-table, .sp-step + .sp-remark + .sp-table { margin-left: 2em; }

.sp-chain { margin: 0.4em 0; }
.sp-row { align-items: baseline; display: flex; flex-wrap: wrap; gap: 0 0.4em; padding-left: 1em; }
.sp-row > .sp-line { flex: 1 1 auto; max-width: calc(100% - 1.3em); }
.sp-sign { font-size: 1.15em; }
.sp-why { margin-left: auto; padding-left: 1.5em; text-align: right; }

.sp-table { margin: 0.3em 0; max-height: 28em; overflow: auto; }
.sp-answer table { border-collapse: collapse; margin: 0; overflow-wrap: normal; }
.sp-answer th, .sp-answer td {
  border-bottom: 1px solid var(--sp-rule);
  padding: 0.25em 1.2em 0.25em 0.2em;
  text-align: left;
}
.sp-answer th { color: var(--sp-faint); font-size: 0.85em; font-weight: 600; }
.sp-answer td .sp-plain, .sp-answer td .sp-result { white-space: pre; }
.sp-answer td span.sp-long { overflow-wrap: anywhere; white-space: normal; }
.sp-answer .sp-share { min-width: 3em; padding-right: 0.2em; width: 11em; }
.sp-bar { background: var(--sp-rule); border-radius: 2px; display: block; height: 0.6em; width: 100%; }
.sp-bar rect { fill: var(--sp-accent); }
"""
