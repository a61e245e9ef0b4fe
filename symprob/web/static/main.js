// Ties the page together: the header's buttons, the keys, and what the page starts with.

import * as answers from "./answers.js";
import { button, byId, download, element, notify } from "./dom.js";
import * as editor from "./editor.js";
import { files, isOffered, setUpFiles } from "./files.js";
import { EXAMPLES, NOTATION } from "./guide.js";
import { keepEarlier, keepText, keptEarlier, keptText, linkTo, takeLinkedText } from "./keeping.js";
import { job, wordsOf } from "./server.js";

const LONGEST_LINK = 60_000; // some browsers refuse more
const PATIENCE = 1500; // milliseconds before the page says that a download is slow
let isKept = true;
let saving = null;

const runNow = () => answers.refresh(files(), 0);
const saveProblem = () => download("problem.prob", editor.text());

function edited() {
  const wasKept = isKept;
  isKept = keepText(editor.text());
  if (wasKept && !isKept) notify("The browser cannot keep this text over a reload. Download it to be safe.");
  answers.refresh(files());
}

/** The user's own text is never replaced without a way back. */
function replace(text, why) {
  const before = editor.text();
  editor.setText(text);
  editor.goTo(editor.text().length);
  const isOurs = isOffered(before) || EXAMPLES.some(([, , example]) => example === before);
  if (before.trim() && before !== editor.text() && !isOurs) {
    keepEarlier(before);
    notify(why, { label: "Bring back my text", action: () => replace(before, "Brought back."), seconds: 3600 });
  }
}

function followLink() {
  try {
    const text = takeLinkedText();
    if (text !== null) replace(text, "Opened the problem in the link.");
  } catch {
    notify("This link is damaged or cut short, so it was not opened.");
  }
}

async function share() {
  const link = linkTo(editor.text());
  if (link.length > LONGEST_LINK) return notify("This problem is too long for a link. Download it as .prob instead.");
  try {
    await navigator.clipboard.writeText(link);
    const more = files().length ? " It does not carry the dropped files." : "";
    notify(`Link copied. It opens wherever symprob is served on this port.${more}`, { seconds: 6 });
  } catch {
    byId("link-text").value = link;
    byId("link").showModal();
    byId("link-text").select();
  }
}

/** A slow question must not hold the button: pressing it again starts afresh. */
async function saveLatex() {
  saving?.abort();
  const control = (saving = new AbortController());
  const messages = [];
  const request = { text: editor.text(), files: files(), opened: answers.openNumbers() };
  const offer = { label: "Cancel", action: () => control.abort(), seconds: 3600 };
  let dismiss;
  const timer = setTimeout(() => (dismiss = notify("Working out the answers for LaTeX…", offer)), PATIENCE);
  try {
    for await (const message of job("latex", request, control.signal)) messages.push(message);
    if (messages.at(-1).kind === "stopped") return notify(wordsOf(messages.at(-1)));
    download("answers.tex", messages.map((message) => message.text ?? "").join(""));
    if (messages.some(({ kind }) => kind === "left-out")) notify("There are errors, so some answers are missing.");
  } catch (error) {
    if (!control.signal.aborted) notify(error.message);
  } finally {
    clearTimeout(timer);
    dismiss?.();
  }
}

function choose(text, why) {
  byId("examples").close();
  replace(text, why);
}

function showExamples() {
  byId("earlier").hidden = !keptEarlier();
  byId("examples").showModal();
}

function setUpDialogs() {
  const faint = (text) => element("span", { className: "faint" }, text);
  for (const [title, about, text] of EXAMPLES) {
    const choice = button(element("strong", {}, title), () => choose(text, "Opened an example."));
    choice.append(faint(about));
    byId("example-list").append(element("li", {}, choice));
  }
  for (const [title, rows] of Object.entries(NOTATION)) {
    const lines = rows.map(([code, meaning]) => element("p", {}, element("code", {}, code), faint(meaning)));
    byId("card").append(element("section", {}, element("h3", {}, title), ...lines));
  }
  for (const close of document.querySelectorAll(".close")) close.onclick = () => close.closest("dialog").close();
  byId("show-examples").onclick = showExamples;
  byId("show-notation").onclick = () => byId("notation").showModal();
  byId("earlier").onclick = () => choose(keptEarlier(), "Brought back.");
}

function onKey(event) {
  if (event.isComposing || document.querySelector("dialog[open]")) return;
  const action = event.ctrlKey || event.metaKey ? { Enter: runNow, s: saveProblem } : { Escape: answers.stop };
  if (Object.hasOwn(action, event.key) && !event.altKey) {
    event.preventDefault();
    action[event.key]();
  }
}

setUpDialogs();
byId("save-prob").onclick = saveProblem;
byId("save-latex").onclick = saveLatex;
byId("share").onclick = share;
byId("stop").onclick = answers.stop;
byId("again").onclick = runNow;
addEventListener("keydown", onKey);
addEventListener("hashchange", followLink);
editor.onEdit(edited);
editor.setText(keptText() ?? EXAMPLES[0][2]);
followLink();
await setUpFiles({ text: editor.text, replace, changed: runNow });
if (files().length) runNow();
