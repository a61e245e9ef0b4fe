// A plain text area, which keeps undo, input methods and screen readers, over a mirror that draws the marks.

import { byId, element } from "./dom.js";

const area = byId("text");
const mirror = byId("mirror");
const COMMENT = /^(?:[^"#\\]|\\.|"(?:[^"\\]|\\.)*")*(?=#)/;
const LONGEST_COLOURED = 2000;
let drawn = []; // what each line of the mirror shows, so that only changed lines are redrawn

export const text = () => area.value;

/** `listener` hears of the user's edits, also of any from before the scripts arrived. */
export function onEdit(listener) {
  const edited = () => (showMarks([]), listener());
  area.addEventListener("input", edited);
  if (area.value) edited();
}

export function setText(value) {
  if (area.value !== value) area.value = value;
  showMarks([]);
}

export function goTo(offset) {
  area.setSelectionRange(offset, offset);
  area.focus({ preventScroll: true });
  mirror.children[area.value.slice(0, offset).split("\n").length - 1]?.scrollIntoView({ block: "nearest" });
}

/** Each mark is `{kind, start, end}`, with offsets in the whole text. */
export function showMarks(marks) {
  const lines = area.value.split("\n");
  let start = 0;
  const wanted = lines.map((line, at) => {
    const own = marksOn(line, start, marks);
    const key = JSON.stringify(own) + line;
    if (key !== drawn[at]) {
      const row = element("div", {}, ...stretches(line, own));
      at < drawn.length ? mirror.children[at].replaceWith(row) : mirror.append(row);
    }
    start += line.length + 1;
    return key;
  });
  for (let extra = drawn.length - lines.length; extra > 0; extra--) mirror.lastChild.remove();
  drawn = wanted;
}

function marksOn(line, offset, marks) {
  const own = marks
    .filter(({ start, end }) => start <= offset + line.length && (end > offset || start === offset))
    .map(({ kind, start, end }) => ({ kind, start: Math.max(start - offset, 0), end: end - offset }))
    .map((mark) => ({ ...mark, end: Math.max(Math.min(mark.end, line.length), mark.start + 1) }));
  const code = line.length < LONGEST_COLOURED && COMMENT.exec(line);
  return code ? [...own, { kind: "comment", start: code[0].length, end: line.length }] : own;
}

/** A mark for what is missing at the end of a line lies on an added space. */
function stretches(line, marks) {
  const cuts = [...new Set([0, line.length, ...marks.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, at) => {
    const kinds = marks.filter((mark) => mark.start <= cuts[at] && end <= mark.end).map((mark) => mark.kind);
    return element("span", { className: kinds.join(" ") }, line.slice(cuts[at], end) || " ");
  });
}

// The browser may scroll the text area to the caret just before the mirror has grown to fit it.
area.addEventListener("scroll", () => {
  byId("scroller").scrollTop += area.scrollTop;
  area.scrollTop = 0;
});
