// The dropped files, each with buttons that write the lines to use it.

import { button, byId, element, notify } from "./dom.js";
import { keepFiles, keptFiles } from "./keeping.js";
import { job, wordsOf } from "./server.js";

const MOST_BYTES = 50_000_000; // as on the server
const MOST_FILES = 50;
const MOST_TEXT_BYTES = 5_000_000;
let entries = [];
let page;

export const files = () => entries.map((entry) => entry.file);

/** Whether a file's button wrote this text, which is then not the user's own. */
export const isOffered = (text) =>
  entries.some(({ uses }) => [uses, ...(uses.targets ?? [])].some((use) => `${use.text}\n` === text));

/** `page.text()` is the problem, `page.replace(text, why)` writes another, and `page.changed()` runs it again. */
export async function setUpFiles(itsPage) {
  page = itsPage;
  entries = await keptFiles();
  draw();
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
    const isProblem = /\.prob$/i.test(file.name) && !page.text().includes(`"${file.name}"`);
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
    page.replace(new TextDecoder("utf-8", { fatal: true }).decode(bytes), `Opened ${file.name}.`);
  } catch {
    throw new Error("this is not UTF-8 text; save it as UTF-8");
  }
}

async function add(dropped) {
  if (dropped.size > MOST_BYTES) throw new Error("the page takes files of up to 50 MB; `symprob run` takes more");
  // A copy, since a browser will not read a file that has changed on disk.
  const file = new File([await dropped.arrayBuffer()], dropped.name.normalize());
  const others = () => entries.filter((entry) => entry.file.name !== file.name);
  if (others().length >= MOST_FILES) throw new Error(`the page holds at most ${MOST_FILES} files; remove one`);
  let uses = {};
  for await (uses of job("describe", { files: [file] }));
  // It is kept even so: an option such as `encoding` may make it readable.
  if (uses.kind === "error" || uses.kind === "stopped") notify(wordsOf(uses));
  await change([...others(), { key: crypto.randomUUID(), file, uses }]);
}

async function change(wanted) {
  const removed = entries.filter((entry) => !wanted.includes(entry));
  entries = wanted;
  page.changed();
  if (!(await keepFiles(wanted, removed))) notify("The browser could not keep the files, so a reload will lose them.");
  draw();
}

function draw() {
  byId("files").replaceChildren(...entries.map(row));
}

function row(entry) {
  const { file, uses } = entry;
  const remove = () => change(entries.filter((each) => each !== entry)).then(() => byId("pick").focus());
  const use = (label, text) => button(label, () => page.replace(`${text()}\n`, `Started a problem on ${file.name}.`));
  const controls = ["table", "model"].includes(uses.kind) ? [use(uses.kind === "table" ? "Use as data" : "Load", () => uses.text)] : [];
  if (uses.targets?.length) {
    const options = uses.targets.map(({ name }) => element("option", {}, name));
    const target = element("select", { ariaLabel: "Column to predict" }, ...options);
    target.selectedIndex = options.length - 1;
    controls.unshift(target, use("Classify", () => uses.targets[target.selectedIndex].text));
  }
  const cross = button("×", remove, { ariaLabel: `Remove ${file.name}` });
  return element("li", {}, element("code", {}, file.name), ...controls, cross);
}
