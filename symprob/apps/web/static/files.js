// The dropped files, each with buttons that write the lines to use it.

import { button, byId, element, notify } from "./dom.js";
import { newId } from "./entries.js";
import { fileFor, keepFile } from "./keeping.js";
import { job, wordsOf } from "./server.js";
import * as work from "./work.js";

export const MOST_FILES = 50;
const MOST_BYTES = 50_000_000; // as on the server
const MOST_TEXT_BYTES = 5_000_000;
const rows = new Map(); // by key, so that a row keeps its choices as others come and go
let page;

export const files = () => work.current().files.map(({ key }) => fileFor(key)).filter(Boolean);

/** `page.replace(text, source, why)` writes another problem, and `page.changed()` runs it again. */
export function setUpFiles(itsPage) {
  page = itsPage;
  byId("pick").onclick = () => byId("picker").click();
  byId("picker").onchange = ({ target }) => take([...target.files]).then(() => (target.value = ""));
  const onDrag = (type, isOver, action) =>
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", isOver);
      action?.([...event.dataTransfer.files]);
    });
  onDrag("dragover", true);
  onDrag("dragleave", false);
  onDrag("drop", false, take);
}

/** A lone `.prob` file is the problem to work on, unless the problem loads it. */
async function take(dropped) {
  for (const file of dropped) {
    const isProblem = /\.prob$/i.test(file.name) && !work.current().text.includes(`"${file.name}"`);
    const isLone = dropped.filter((each) => /\.prob$/i.test(each.name)).length === 1;
    try {
      await (isProblem && isLone ? open(file) : add(file));
    } catch (error) {
      notify(`${file.name}: ${error.message}`);
    }
  }
}

async function open(file) {
  if (file.size > MOST_TEXT_BYTES) throw new Error("this is too long to edit here; `symprob run` takes it");
  const bytes = await file.arrayBuffer();
  try {
    page.replace(new TextDecoder("utf-8", { fatal: true }).decode(bytes), "file", `Opened ${file.name}.`);
  } catch {
    throw new Error("this is not UTF-8 text; save it as UTF-8");
  }
}

async function add(dropped) {
  if (dropped.size > MOST_BYTES) throw new Error("the page takes files of up to 50 MB; `symprob run` takes more");
  // A copy, since a browser will not read a file that has changed on disk.
  const file = new File([await dropped.arrayBuffer()], dropped.name.normalize());
  const others = () => work.current().files.filter(({ name }) => name !== file.name);
  if (others().length >= MOST_FILES) throw new Error(`the page holds at most ${MOST_FILES} files; remove one`);
  const uses = await usesOf(file);
  // It is kept even so: an option such as `encoding` may make it readable.
  if (uses.kind === "error" || uses.kind === "stopped") notify(wordsOf(uses));
  const added = { key: newId(), name: file.name };
  await keepFile(added.key, file);
  rows.set(added.key, row(added, controls(file.name, uses)));
  change([...others(), added]);
}

async function usesOf(file) {
  let uses = {};
  for await (uses of job("describe", { files: [file] }));
  return uses;
}

function change(wanted) {
  work.change({ files: wanted });
  drawFiles();
  page.changed();
}

/** A kept file's buttons are asked for afresh, since another version may write other lines for it. */
export async function drawFiles() {
  const listed = work.current().files;
  const fresh = listed.filter(({ key }) => !rows.has(key));
  for (const each of fresh) rows.set(each.key, row(each, fileFor(each.key) ? [] : [missing()]));
  byId("files").replaceChildren(...listed.map(({ key }) => rows.get(key)));
  for (const { key, name } of fresh.filter((each) => fileFor(each.key))) {
    const uses = await usesOf(fileFor(key)).catch(() => ({}));
    rows.get(key).lastChild.before(...controls(name, uses));
  }
}

const missing = () => element("span", { className: "unkept" }, "The browser did not keep this file. Drop it in again.");

function controls(name, uses) {
  const why = `Started a problem on ${name}.`;
  const use = (label, text) => button(label, () => page.replace(`${text()}\n`, "file", why));
  const label = { table: "Use as data", model: "Load" }[uses.kind];
  const made = label ? [use(label, () => uses.text)] : [];
  if (uses.targets?.length) {
    const options = uses.targets.map((each) => element("option", {}, each.name));
    const target = element("select", { ariaLabel: "Column to predict" }, ...options);
    target.selectedIndex = options.length - 1;
    made.unshift(target, use("Classify", () => uses.targets[target.selectedIndex].text));
  }
  return made;
}

function row({ key, name }, middle) {
  const remove = () => {
    change(work.current().files.filter((each) => each.key !== key));
    byId("pick").focus();
  };
  return element("li", {}, element("code", {}, name), ...middle, button("×", remove, { ariaLabel: `Remove ${name}` }));
}
