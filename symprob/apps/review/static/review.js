// The review page: where the reviewer is, what each key does, and saving.

import { call } from "./calls.js";
import { button, byId, element, notify } from "./dom.js";
import { draw, drawFinished } from "./drawing.js";
import { grouped } from "./groups.js";

const SECONDS_BETWEEN_LOOKS = 3; // for what other tabs and processes have decided

const scene = { view: null, groups: [], group: null, row: null };
const splitOff = []; // for each question, a set of students
const firsts = [];
const undoable = [];
const fields = [byId("points"), byId("comment")];
let closeNotice = () => {};

// Every action waits for those before it, so that quick keys act on what the slow ones would have shown.
let queue = Promise.resolve();
let waiting = 0;

function inTurn(action) {
  waiting += 1;
  document.body.dataset.state = "busy";
  queue = queue
    .then(action)
    .catch((error) => void (closeNotice = notify(error.message, { seconds: 3600 })))
    .finally(() => (document.body.dataset.state = --waiting ? "busy" : "ready"));
}

/** Shows the view at this student, or else at its first answer to review. */
function show(view, student) {
  const at = view.question;
  const groups = grouped(view.rows, (splitOff[at] ??= new Set()), (firsts[at] ??= new Set()));
  const row = view.rows[student] ?? (groups.find(isToReview) ?? groups[0])[0];
  const hasMoved = at !== scene.view?.question || !scene.group.some((each) => each.student === row.student);
  for (const field of fields) if (hasMoved && field !== document.activeElement) delete field.dataset.unsaved;
  Object.assign(scene, { view, groups, row, group: groups.find((members) => members.includes(row)) });
  history.replaceState(null, "", `#${at + 1}`);
  draw(scene, clicks);
}

const isToReview = ([row]) => row.status === "review";
const choose = (student) => show(scene.view, student);
const open = async (question, student) => show(await call(`questions/${question}`), student);
const reload = () => open(scene.view.question, scene.row.student);

function step(items, from, by, go) {
  const next = items[items.indexOf(from) + by];
  if (next !== undefined) return go(next);
}

const stepGroup = (by) => step(scene.groups, scene.group, by, ([row]) => choose(row.student));
const stepStudent = (by) => step(scene.group, scene.row, by, (row) => choose(row.student));
const stepQuestion = (by) => step([...scene.view.questions.keys()], scene.view.question, by, open);

const following = (items, at) => [...items.slice(at + 1), ...items.slice(0, at)];
const nextHere = () => following(scene.groups, scene.groups.indexOf(scene.group)).find(isToReview);

async function nextToReview() {
  const { questions, question } = scene.view;
  const later = scene.groups.slice(scene.groups.indexOf(scene.group) + 1).find(isToReview);
  const other = following([...questions.keys()], question).find((at) => questions[at].left);
  if (!later && other !== undefined) return open(other);
  if (nextHere()) return choose(nextHere()[0].student);
  closeNotice = notify(`Nothing ${isToReview(scene.group) ? "else " : ""}is left to review.`, { seconds: 4 });
}

/** The server refuses a change whose `was` is out of date, so that no tab overwrites what it has not shown. */
async function save(question, changes, student) {
  try {
    show(await call(`questions/${question}`, changes), student);
    closeNotice();
  } catch (error) {
    if (error.status === 409) await open(question, student);
    throw new Error(`Not saved: ${error.message}.`, { cause: error });
  }
}

/** Gives each student of the group the decision that `revised` makes of theirs. */
async function decide(revised) {
  const changes = scene.group.map((row) => {
    const to = revised(row.ruling ?? { status: null, points: null, comment: "" }, row);
    return { student: row.student, was: row.ruling, to: to?.status || to?.comment ? to : null };
  });
  if (changes.every(({ was, to }) => JSON.stringify(was) === JSON.stringify(to))) return;
  const [question, student] = [scene.view.question, scene.row.student];
  await save(question, changes, student);
  const back = changes.map(({ student, was }) => ({ student, was: scene.view.rows[student].ruling, to: was }));
  undoable.push(() => save(question, back, student));
}

async function settle(revised) {
  const wasToReview = isToReview(scene.group);
  await decide(revised);
  if (wasToReview && !isToReview(scene.group) && nextHere()) choose(nextHere()[0].student);
}

const setStatus = (status) => settle((old) => ({ ...old, status, points: old.status === status ? old.points : null }));

function keepOutdated() {
  if (!scene.row.outdated) return;
  const { status, points, comment } = scene.row.outdated;
  return settle(() => ({ status, points, comment }));
}

/** Only to suggest a status; the server works with the points as they were typed. */
const roughly = (points) => points.split("/").map(Number).reduce((top, bottom) => top / bottom);

function withPoints(old, row, text) {
  if (!text) return { ...old, points: null };
  const isFull = roughly(text) === roughly(scene.view.versions[row.version].worth);
  return { ...old, status: row.status !== "review" ? row.status : isFull ? "correct" : "wrong", points: text };
}

// A comment alone must not take the flag off a decision that is outdated.
const withComment = (old, row, comment) => ({ ...old, status: row.outdated && comment ? "review" : old.status, comment });

function saveField(field, revised) {
  if (!field.dataset.unsaved) return;
  const text = field.value.trim();
  inTurn(async () => {
    try {
      await decide((old, row) => revised(old, row, text));
    } catch (error) {
      field.value = text;
      field.dataset.unsaved = "yes";
      throw error;
    }
    if (field.value.trim() === text) delete field.dataset.unsaved;
    draw(scene, clicks);
  });
}

function split(student) {
  const { question, rows } = scene.view;
  const toggle = () => splitOff[question].delete(student) || splitOff[question].add(student);
  const isGrouped = scene.groups.some((members) => members.length > 1 && members.includes(rows[student]));
  if (!isGrouped && !splitOff[question].has(student)) return;
  toggle();
  choose(student);
  undoable.push(() => (toggle(), open(question, student)));
}

async function undo() {
  if (!undoable.length) return void (closeNotice = notify("There is nothing to undo in this tab.", { seconds: 4 }));
  try {
    await undoable.at(-1)();
  } catch (error) {
    if (error.cause?.status === 409) undoable.pop();
    throw error;
  }
  undoable.pop();
}

async function finish() {
  const unsaved = fields.find((field) => field.dataset.unsaved);
  if (unsaved) {
    unsaved.focus();
    throw new Error(`Not finished: what you typed as the ${unsaved.id} is not saved. Mend it, or press Esc to drop it.`);
  }
  await call("finish", null);
  clearInterval(looking);
  document.onkeydown = null;
  drawFinished();
}

const clicks = {
  open: (question) => inTurn(() => open(question)),
  choose: (student) => inTurn(() => choose(student)),
  split: (student) => inTurn(() => split(student)),
};

const STATUS_KEYS = { c: "correct", a: "carried", w: "wrong", m: "missing", r: "review" };
const LISTED = [
  ["j", "next answer", () => stepGroup(1)],
  ["k", "previous", () => stepGroup(-1)],
  ["n", "next to review", nextToReview],
  ["l", "next question", () => stepQuestion(1)],
  ["h", "previous", () => stepQuestion(-1)],
  [".", "next student", () => stepStudent(1)],
  [",", "previous", () => stepStudent(-1)],
  ["s", "split off", () => split(scene.row.student)],
  ["u", "undo", undo],
  ["x", "clear", () => decide(() => null)],
  ["t", "as typed", () => document.body.classList.toggle("as-typed")],
  ["z", "zoom", () => document.body.classList.toggle("zoomed")],
  ["d", "download", () => document.querySelector('.member[aria-current="true"] .file a')?.click()],
];
const ACTIONS = new Map([
  ...Object.entries(STATUS_KEYS).map(([key, status]) => [key, () => setStatus(status)]),
  ...LISTED.map(([key, , action]) => [key, action]),
  ["ArrowRight", () => stepQuestion(1)],
  ["ArrowLeft", () => stepQuestion(-1)],
  ["o", keepOutdated],
  ["Q", finish],
]);
const MAY_REPEAT = new Set("jk.,");
const FIELD_KEYS = new Map([["p", byId("points")], ["e", byId("comment")]]);

const leaveField = () => byId("members").focus({ preventScroll: true });

function onFieldKey(event) {
  if (event.key === "Escape") {
    delete event.target.dataset.unsaved;
    inTurn(() => draw(scene, clicks));
  } else if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  leaveField();
}

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !scene.view) return;
  if (fields.includes(event.target)) return onFieldKey(event);
  if (FIELD_KEYS.has(event.key)) {
    event.preventDefault();
    FIELD_KEYS.get(event.key).focus();
    FIELD_KEYS.get(event.key).select();
  } else if (ACTIONS.has(event.key) && (!event.repeat || MAY_REPEAT.has(event.key))) {
    event.preventDefault();
    inTurn(ACTIONS.get(event.key));
  } else if (event.key === "Escape") closeNotice();
};

function keyButton(key, words, properties = {}) {
  const made = button("", () => inTurn(ACTIONS.get(key)), properties);
  made.append(element("kbd", {}, key), ` ${words}`);
  return made;
}

for (const [key, status] of Object.entries(STATUS_KEYS)) {
  byId("statuses").append(keyButton(key, status, { className: status, value: status }));
}
byId("keys").append(...LISTED.map(([key, words]) => keyButton(key, words)));
byId("finish").onclick = () => inTurn(finish);
for (const field of fields) field.oninput = () => (field.dataset.unsaved = "yes");
byId("points").onblur = () => saveField(byId("points"), withPoints);
byId("comment").onblur = () => saveField(byId("comment"), withComment);
window.onbeforeunload = (event) => {
  if (waiting || fields.some((field) => field.dataset.unsaved)) event.preventDefault();
};

async function look() {
  if (document.hidden || waiting || !scene.view || fields.includes(document.activeElement)) return;
  const revision = await call("revision").catch(() => scene.view.revision); // a fault shows at the next save
  if (revision !== scene.view.revision && !waiting && !fields.includes(document.activeElement)) inTurn(reload);
}

const looking = setInterval(look, SECONDS_BETWEEN_LOOKS * 1000);
document.onvisibilitychange = look;

inTurn(async () => {
  const view = await call("questions/0");
  const asked = Number(location.hash.slice(1)) - 1;
  const first = view.questions[asked] ? asked : view.questions.findIndex((each) => each.left);
  await (first > 0 ? open(first) : show(view));
  leaveField();
});
