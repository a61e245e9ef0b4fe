// Draws the page from the state that review.js keeps.

import { fileElement, phrase } from "./blocks.js";
import { call } from "./calls.js";
import { button, byId, element, faint } from "./dom.js";

const SHOWN_AT_ONCE = 10; // students of one group

const counted = (count, noun) => `${count} ${noun}${String(count) === "1" ? "" : "s"}`;
const current = (isCurrent) => ({ ariaCurrent: String(isCurrent) });
const statusOf = (row) => element("span", { className: `status ${row.status}` }, row.status);

/** Scrolls its list, and never the page. */
function reveal(item, list) {
  const top = item.offsetTop;
  list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + item.offsetHeight - list.clientHeight));
}

function drawQuestion({ view, row }, actions) {
  const left = view.questions.reduce((sum, each) => sum + each.left, 0);
  const version = view.versions[row.version];
  document.title = `Review of ${view.title}`;
  byId("title").textContent = view.title;
  byId("left").textContent = left ? `${left} to review` : "Nothing left to review";
  byId("questions").replaceChildren(
    ...view.questions.map((each, at) => {
      const made = button(each.name, () => actions.open(at), { title: each.query, ...current(at === view.question) });
      if (each.left) made.append(element("span", { className: "count", title: "to review" }, String(each.left)));
      return made;
    }),
  );
  byId("setup").replaceChildren(...phrase(version.setup));
  byId("label").textContent = `Question ${view.questions[view.question].name}`;
  byId("statement").replaceChildren(...phrase(version.statement));
  byId("query").textContent = version.query;
  byId("key").textContent = version.key;
  byId("worth").textContent = counted(version.worth, "point") + (view.versions.length > 1 ? ", with this student's numbers" : "");
}

function drawGroups({ view, groups, group }, actions) {
  const items = groups.map((members) => {
    const [row] = members;
    const made = button("", () => actions.choose(row.student), { className: row.status, ...current(members === group) });
    const points = row.points === null ? "" : `${row.points} of ${view.versions[row.version].worth}`;
    const mark = row.outdated ? "changed" : row.ruling?.status ? `✓ ${points}` : points;
    const answer = row.answer ? element("span", { className: "answer" }, row.answer) : faint("no answer read");
    const who = members.length > 1 ? counted(members.length, "student") : row.name;
    made.replaceChildren(answer, statusOf(row), faint(who), faint(mark));
    return element("li", {}, made);
  });
  byId("groups").replaceChildren(...items);
  reveal(items[groups.indexOf(group)], byId("groups"));
}

function drawDecision({ view, group, row }) {
  for (const each of byId("statuses").children) each.ariaPressed = String(each.value === row.status);
  const values = { points: row.points ?? "", comment: row.ruling?.comment ?? "" };
  for (const field of Object.keys(values).map(byId)) {
    if (field.dataset.unsaved || field.value === values[field.id]) continue;
    field.value = values[field.id];
    if (field === document.activeElement) field.select(); // its key was pressed before this was drawn
  }
  const who = group.length > 1 ? `all ${group.length} students with this answer` : row.name;
  const reasons = new Set(group.map((each) => each.reason)).size;
  const caution = reasons > 1 ? ` The grader gives ${reasons} different reasons for them.` : "";
  byId("scope").textContent = row.ruling
    ? `Saved in ${view.file}, for ${who}. The grader said ${row.graded}.`
    : `A decision marks ${who}.${caution}`;
}

function outdatedWords({ change, status, points, comment }) {
  const old = [status, points !== null && counted(points, "point"), comment && `“${comment}”`].filter(Boolean);
  return `Since this decision, ${change} has changed: ${old.join(", ")}. Press o to keep it.`;
}

function memberElement(question, row, isInAGroup, actions) {
  const who = element("div", { className: "who" }, element("strong", {}, row.name));
  if (row.late) who.append(faint("late"));
  if (row.answer) who.append(element("span", {}, faint("read as "), element("span", { className: "answer" }, row.answer)));
  if (isInAGroup) who.append(button("Split off", () => actions.split(row.student)));
  const made = element("article", { className: "member" }, who);
  made.dataset.student = row.student;
  if (row.outdated) made.append(element("p", { className: "why review outdated" }, outdatedWords(row.outdated)));
  if (row.reason) made.append(element("p", { className: `why ${row.graded}` }, row.reason));
  if (row.names) made.append(element("p", { className: "faint" }, `Names: ${row.names}`));
  made.ariaBusy = "true";
  call(`questions/${question}/students/${row.student}`)
    .then((files) => made.append(...files.map((file, at) => fileElement(file, at ? null : row.line))))
    .catch((error) => made.append(element("p", { className: "unkept" }, `The work cannot be shown: ${error.message}`)))
    .finally(() => (made.ariaBusy = "false"));
  return made;
}

let drawn = "";
let chosen = null;

/** Work that is on the page stays there, so that a decision does not lose the reader's place. */
function drawMembers({ view, group, row }, actions) {
  const list = byId("members");
  const start = group.indexOf(row) - (group.indexOf(row) % SHOWN_AT_ONCE);
  const shown = group.slice(start, start + SHOWN_AT_ONCE);
  const wanted = JSON.stringify([view.question, group.length, shown.map((each) => [each.student, each.outdated])]);
  if (wanted !== drawn) {
    list.replaceChildren(...shown.map((each) => memberElement(view.question, each, group.length > 1, actions)));
    if (group.length > shown.length) {
      const next = group[start + SHOWN_AT_ONCE] ?? group[0];
      const words = `These are ${start + 1} to ${start + shown.length} of ${group.length}. Show others`;
      list.append(button(words, () => actions.choose(next.student)));
    }
    list.scrollTop = 0;
  }
  const members = [...list.querySelectorAll(".member")];
  members.forEach((each, at) => (each.ariaCurrent = String(shown[at] === row)));
  if (wanted === drawn && chosen !== row.student) members[shown.indexOf(row)].scrollIntoView({ block: "start" });
  [drawn, chosen] = [wanted, row.student];
}

/** `scene` has the server's `view`, its `groups`, and the chosen `group` and `row`. */
export function draw(scene, actions) {
  for (const part of [drawQuestion, drawGroups, drawDecision, drawMembers]) part(scene, actions);
}

export function drawFinished() {
  const words = "The review has ended, and symprob is writing the reports. You can close this tab.";
  document.body.replaceChildren(element("p", { className: "finished" }, words));
}
