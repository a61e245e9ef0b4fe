// This tab's text and files. Each change is a new entry of the history, except that typing goes on in its draft.

import { fileKeys, grouped, hasText, isOwn, newEntry, newId } from "./entries.js";
import { isFormat1Key, takeInFormat1 } from "./format1.js";
import { fetchFiles, isInTabOnly, keep, keepPlace, keptEntries, keptPlace } from "./keeping.js";

const LONGEST_CORRECTION = 20; // characters deleted in one go, or half the text if that is less
const SLIP = 2; // characters, which are a correction even in the shortest text
let shown = newEntry({ time: 0 });
let own = null; // the last entry that was typed, as against opened
let cut = null; // while the user deletes: the entry from before, and whether it has been left behind
let clock = 0;
let release = () => {};

export const current = () => shown;
export const ownEntry = () => own;

/** Later than every entry that this page has seen, even if the computer's clock was put back. */
const now = () => (clock = Math.max(Date.now(), clock + 1));

/** A tab holds a lock on the entry that it shows, so that no other offers to delete it. */
function hold(id) {
  release();
  const released = new Promise((resolve) => (release = resolve));
  navigator.locks?.request(id, { mode: "shared" }, () => released).catch(() => {});
}

/** The ids of the entries that some tab shows. */
export async function openIds() {
  const locks = await navigator.locks?.query().catch(() => null);
  return new Set([shown.id, ...(locks?.held ?? []).map(({ name }) => name)]);
}

function show(entry) {
  const isAnother = entry.id !== shown.id;
  shown = entry;
  if (isOwn(entry)) own = entry;
  if (isAnother) hold(entry.id);
  keepPlace({ shown: shown.id, own: own?.id });
}

function save(entry) {
  show(entry);
  return keep(entry);
}

/** A new entry, like the current one but for these fields. */
export function change(fields) {
  cut = null;
  return save(newEntry({ ...shown, ...fields, time: now() }));
}

/** How many characters one edit took out, and whether it put any in. */
function difference(before, after) {
  const most = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < most && before[start] === after[start]) start++;
  while (start + end < most && before.at(-1 - end) === after.at(-1 - end)) end++;
  return { removed: before.length - start - end, hasAdded: after.length > start + end };
}

/** Deleting more than a correction, at once or key by key, leaves the text from before as an entry of its own. */
export function type(text) {
  const { removed, hasAdded } = difference(shown.text, text);
  cut ??= { before: shown, removed: 0, isLeft: !shown.isDraft };
  cut.removed += removed;
  const longestCorrection = Math.min(LONGEST_CORRECTION, cut.before.text.length / 2);
  if (cut.removed > Math.max(longestCorrection, SLIP) && !cut.isLeft) {
    keep(newEntry(cut.before));
    cut.isLeft = true;
  }
  if (!hasText({ text }) && isOwn(cut.before)) own = cut.before; // and not its last letter
  if (hasAdded) cut = null;
  save({ ...shown, id: shown.isDraft ? shown.id : newId(), isDraft: true, source: "typed", text, time: now() });
}

/** Takes up an earlier entry. The tab keeps its other files, and its text if the entry has none. */
export async function bringBack(entry, mostFiles) {
  await fetchFiles(fileKeys([entry]));
  const others = shown.files.filter(({ name }) => !entry.files.some((file) => file.name === name));
  const { text, source } = hasText(entry) ? entry : shown;
  change({ text, source, files: [...entry.files, ...others].slice(0, mostFiles) });
}

/** Starts from this tab's own entry, or else the last that any tab changed, or else `example`. Returns any fault. */
export async function resume(example) {
  const [blank, place] = [shown, keptPlace()];
  const older = await takeInFormat1();
  const { entries, fault } = await keptEntries();
  const withId = (id) => entries.find((entry) => entry.id === id);
  const found = withId(place.shown) ?? older.shown ?? entries[0];
  await fetchFiles(fileKeys(found ? [found] : []));
  clock = Math.max(clock, entries[0]?.time ?? 0);
  // What the browser turned down before a reload is tried again, which also brings the warning back.
  for (const [entry] of grouped(entries.filter(isInTabOnly))) keep(entry.isDraft ? newEntry(entry) : entry);
  if (shown !== blank) return fault; // the user was quicker, and what was found stays in the history
  own = [withId(place.own), older.own, ...entries].find((entry) => entry && isOwn(entry)) ?? null;
  // A draft's page may still be typing in it. The copy keeps its time, since opening a text is no change.
  if (!found) save(newEntry({ text: example, source: "example", time: 0 }));
  else if (found.isDraft) save(newEntry(found));
  else show(found);
  return fault;
}

// What is typed in a tab of the first release is taken in when the user comes back from it, so that it is dated right.
addEventListener("storage", ({ key }) => isFormat1Key(key) && addEventListener("focus", takeInFormat1, { once: true }));
