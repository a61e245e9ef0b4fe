// The History dialog: every text that this browser has kept, to read, bring back or delete.

import { button, byId, element, faint } from "./dom.js";
import { covers, grouped, hasText, isWork } from "./entries.js";
import { forgetFormat1, takeInFormat1 } from "./format1.js";
import { forget, isRefused, keepRefused, keptEntries } from "./keeping.js";
import { current, openIds } from "./work.js";

const SOURCES = { typed: "", example: "an example", link: "from a link", file: "from a file" };
const DATES = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const AT_A_TIME = 30;
const LONGEST_PREVIEW = 5000;
const dialog = byId("history");
const list = byId("history-list");
let [groups, open, wanted] = [[], new Set(), AT_A_TIME];
let bringBack;

/** `action(entry)` puts an entry in the editor. */
export function setUpHistory(action) {
  bringBack = action;
  byId("show-history").onclick = showHistory;
  byId("history-search").oninput = draw;
  byId("history-more").onclick = () => {
    const first = wanted;
    wanted += AT_A_TIME;
    draw();
    list.children[first].querySelector("pre, button")?.focus();
  };
}

/** Why the database could not be read, in words. */
export function faultWords(fault) {
  return fault.name === "VersionError"
    ? "A later version of symprob has kept your history. Run that version, and reload, to see all of it."
    : "The browser will not open this page's storage, so earlier texts and files may be missing.";
}

async function showHistory() {
  byId("history-search").value = "";
  wanted = AT_A_TIME;
  await takeInFormat1();
  await refresh();
  dialog.showModal();
}

async function refresh() {
  await keepRefused();
  const { entries, fault } = await keptEntries();
  open = await openIds();
  groups = grouped(entries).filter((group) => group.some(isWork));
  showFault(fault ? faultWords(fault) : "");
  draw();
}

const showFault = (words) => Object.assign(byId("history-fault"), { hidden: !words, textContent: words });

function draw() {
  const sought = byId("history-search").value.toLowerCase();
  const has = (text) => text.toLowerCase().includes(sought);
  const found = groups.filter(([{ text, files }]) => has(text) || files.some(({ name }) => has(name)));
  list.replaceChildren(...found.slice(0, wanted).map(card));
  byId("history-more").hidden = found.length <= wanted;
  byId("history-none").hidden = found.length > 0;
  byId("history-none").textContent = groups.length ? "No text has that in it." : "Nothing has been typed yet.";
}

function card(group) {
  const [entry] = group;
  const isHere = group.some(({ id }) => id === current().id);
  const isOpen = group.some(({ id }) => open.has(id));
  const where = isHere ? "open here" : isOpen ? "open in another tab" : "";
  const about = faint([SOURCES[entry.source], where].filter(Boolean).join(", "));
  const head = element("div", { className: "head" }, element("strong", {}, dateOf(entry)), about);
  if (isRefused(entry)) head.append(element("span", { className: "unkept" }, "lost when this tab closes"));
  const back = button("Bring back", () => (dialog.close(), bringBack(entry)), { hidden: covers(current(), entry) });
  const remove = button("Delete", () => askToDelete(group, controls), { hidden: isOpen });
  const controls = element("span", { className: "controls" }, remove, back);
  head.append(controls);
  const made = element("li", {}, head);
  if (hasText(entry)) made.append(element("pre", { tabIndex: 0 }, preview(entry.text)));
  const names = entry.files.map(({ name }) => name);
  if (names.length) made.append(element("p", {}, faint(`Files: ${names.join(", ")}`)));
  return made;
}

const dateOf = ({ time }) => (time ? DATES.format(time) : "Earlier");

function preview(text) {
  const more = text.length - LONGEST_PREVIEW;
  if (more <= 0) return text.trimEnd();
  return `${text.slice(0, LONGEST_PREVIEW)}\n… and ${more.toLocaleString()} more characters`;
}

/** The question takes a row of its own, so that a double click cannot answer it. */
function askToDelete(group, controls) {
  const keep = button("Keep it", () => (question.remove(), (controls.inert = false), controls.firstChild.focus()));
  const words = element("span", {}, "Delete this for good? It cannot be brought back.");
  const question = element("div", { className: "question" }, words, button("Yes, delete", () => remove(group)), keep);
  controls.parentNode.after(question);
  controls.inert = true;
  keep.focus();
}

/** Another tab may have opened or changed one of the entries since the list was drawn, and then they stay. */
async function remove(group) {
  const [{ entries }, nowOpen] = await Promise.all([keptEntries(), openIds()]);
  const isInUse = ({ id, time }) => nowOpen.has(id) || entries.some((each) => each.id === id && each.time !== time);
  let fault = "";
  try {
    if (group.some(isInUse)) fault = "Another tab has just used that text, so it was not deleted.";
    else await forgetFormat1(group[0].text, await forget(group));
  } catch {
    fault = "The browser would not delete that text.";
  }
  await refresh();
  if (fault) showFault(fault);
  byId("history-search").focus();
}
