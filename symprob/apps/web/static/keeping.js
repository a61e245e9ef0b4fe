// Keeps the history's entries and their files in the browser. Every later version must read what this one writes.
//
// They go to IndexedDB, which has room but answers later. So that a tab can be closed at any moment, an entry waits in
// localStorage until the database has it, and stays there if the database fails. What nothing takes stays in memory.

import { fileKeys, isWork, newestFirst } from "./entries.js";
import { allTabs, openDatabase, settled, thisTab } from "./storage.js";

const FORMAT = 2; // the database's version, and part of every other key
const WAITING = `symprob.${FORMAT}.entry.`;
const TAB = `symprob.${FORMAT}.tab`;

const unwritten = new Map(); // this page's entries that the database does not have, by id
const blobs = new Map(); // the files at hand, by key
const unsafe = new Set(); // the ids and keys of what would go with this tab
const refused = new Set(); // those of them that the database has turned down
let report = () => {};
let opening;

/** The ids of the entry that this tab shows, and of the last that was typed in it. */
export const keptPlace = () => thisTab.value(TAB) ?? {};
export const keepPlace = (place) => thisTab.set(TAB, place);

export const isAllSafe = () => unsafe.size === 0;
export const isRefused = (entry) => [entry.id, ...fileKeys([entry])].some((each) => refused.has(each));

/** `listener(isRefusing)` hears whether the browser has turned down some of the work. */
export const onRefusal = (listener) => (report = () => listener(refused.size > 0));

function markSafe(id) {
  unsafe.delete(id);
  if (refused.delete(id)) report();
}

function markRefused(id) {
  if (unsafe.has(id)) refused.add(id);
  report();
}

function build({ result }) {
  result.createObjectStore("entries", { keyPath: "id" });
  result.createObjectStore("files");
}

async function transaction(stores, mode) {
  const startAfresh = () => (opening = null);
  try {
    opening ??= openDatabase("symprob.history", FORMAT, build, startAfresh);
    return (await opening).transaction(stores, mode);
  } catch (error) {
    startAfresh();
    throw error;
  }
}

async function read(store, ask) {
  return settled(ask((await transaction(store, "readonly")).objectStore(store)));
}

/** False if the database did not take it. */
async function write(store, value, key) {
  try {
    const writing = await transaction(store, "readwrite");
    writing.objectStore(store).put(value, key);
    writing.commit();
    await settled(writing);
    return true;
  } catch {
    return false;
  }
}

function stopWaiting(id) {
  unwritten.delete(id);
  for (const shelf of [allTabs, thisTab]) shelf.remove(WAITING + id);
  markSafe(id);
}

export async function keep(entry) {
  unwritten.set(entry.id, entry);
  if (allTabs.set(WAITING + entry.id, entry) || !isWork(entry)) {
    markSafe(entry.id);
  } else {
    thisTab.set(WAITING + entry.id, entry); // which at least outlasts a reload
    unsafe.add(entry.id);
  }
  if (!(await write("entries", entry))) markRefused(entry.id);
  else if (unwritten.get(entry.id) === entry) stopWaiting(entry.id);
}

/** Apart from its entries, so that a file that does not fit costs no text. */
export async function keepFile(key, file) {
  blobs.set(key, file);
  unsafe.add(key);
  (await write("files", file, key)) ? markSafe(key) : markRefused(key);
}

/** For when there may be room again. */
export async function keepRefused() {
  for (const id of [...refused]) {
    if (refused.has(id)) await (unwritten.has(id) ? keep(unwritten.get(id)) : keepFile(id, blobs.get(id)));
  }
}

function waitingIn(shelf) {
  const values = shelf.keys().filter((key) => key.startsWith(WAITING)).map(shelf.value);
  return values.filter((value) => typeof value?.text === "string" && Array.isArray(value.files));
}

/** Every entry, newest first, and the database's `fault` if its share could not be read. */
export async function keptEntries() {
  // Before the database is read, since an entry that moves there meanwhile would be missed in both.
  const [everywhere, here, held] = [waitingIn(allTabs), waitingIn(thisTab), [...unwritten.values()]];
  let [stored, fault] = [[], null];
  try {
    stored = await read("entries", (store) => store.getAll());
  } catch (error) {
    fault = error;
  }
  const latest = new Map();
  for (const entry of newestFirst([...held, ...stored, ...everywhere, ...here])) {
    if (!latest.has(entry.id)) latest.set(entry.id, entry);
  }
  return { entries: [...latest.values()], fault };
}

/** Whether the entry is kept for this tab alone, as it is after a reload if the browser turned it down. */
export const isInTabOnly = (entry) => thisTab.value(WAITING + entry.id)?.time === entry.time;

/** A file that `fetchFiles` found or that this page was given, or else undefined. */
export const fileFor = (key) => blobs.get(key);

export async function fetchFiles(keys) {
  for (const key of keys) {
    const file = blobs.get(key) ?? (await read("files", (store) => store.get(key)).catch(() => null));
    if (file) blobs.set(key, file);
  }
}

/** Deletes the entries, and the files that no other entry has. Returns the keys of those files. */
export async function forget(entries) {
  const ids = new Set(entries.map(({ id }) => id));
  const { entries: all, fault } = await keptEntries();
  const wanted = fileKeys(all.filter(({ id }) => !ids.has(id)));
  const freed = [...fileKeys(entries)].filter((key) => !wanted.has(key));
  if (!fault) {
    const deleting = await transaction(["entries", "files"], "readwrite");
    for (const id of ids) deleting.objectStore("entries").delete(id);
    for (const key of freed) deleting.objectStore("files").delete(key);
    await settled(deleting);
  }
  ids.forEach(stopWaiting);
  freed.forEach((key) => (blobs.delete(key), markSafe(key)));
  return freed;
}
