// Takes into the history what the first release stored: a text, a set-aside text and a list of files, once for all tabs
// and once for each, and the files themselves in a database.
//
// What all tabs share is copied and left in place, since a tab of that release may still be open and using it.

import { covers, fileKeys, newEntry } from "./entries.js";
import { EXAMPLES } from "./guide.js";
import { fetchFiles, fileFor, isRefused, keep, keepFile, keptEntries } from "./keeping.js";
import { allTabs, openDatabase, settled, thisTab } from "./storage.js";

const [TEXT, EARLIER, FILES] = ["symprob.text", "symprob.earlier", "symprob.files"];

export const isFormat1Key = (key) => [TEXT, EARLIER, FILES].includes(key);

/** The result of `use(store)`, or null if there is no such database. That release would break on an empty one. */
async function withFiles(mode, use) {
  let database;
  try {
    database = await openDatabase("symprob", undefined, (opening) => opening.transaction.abort());
    return await use(database.transaction("files", mode).objectStore("files"));
  } catch {
    return null;
  } finally {
    database?.close();
  }
}

/** The entry for the text under `key`, or null. `names` has the name of each file that can still be had. */
function entryIn(shelf, key, names, time) {
  const text = shelf.text(key);
  const listed = shelf.value(FILES) ?? allTabs.value(FILES);
  const keys = Array.isArray(listed) ? listed.filter((each) => names.has(each)) : [];
  const source = EXAMPLES.some(([, , example]) => example === text) ? "example" : "typed";
  const files = keys.map((each) => ({ key: each, name: names.get(each) }));
  return text === null ? null : newEntry({ text, source, files, time });
}

/** Copies whatever the history lacks. Returns the entries for this tab's text and its set-aside text, if it has any. */
export async function takeInFormat1() {
  const now = Date.now();
  const records = (await withFiles("readonly", (store) => settled(store.getAll()))) ?? [];
  if (!records.length && ![allTabs, thisTab].some((shelf) => shelf.keys().some(isFormat1Key))) return {};
  const { entries } = await keptEntries();
  const names = new Map(entries.flatMap(({ files }) => files.map(({ key, name }) => [key, name])));
  for (const { key, file } of records) names.set(key, file.name);
  const writes = [];
  const takeIn = (entry) => {
    const known = entry && entries.find((each) => covers(each, entry));
    if (!entry || known) return known;
    entries.push(entry);
    writes.push(keep(entry));
    return entry;
  };
  // Nothing was dated. The shared text is the last that was typed, and an idle tab's must not pass for later.
  takeIn(entryIn(allTabs, TEXT, names, now));
  const [shown, own] = [TEXT, EARLIER].map((key) => takeIn(entryIn(thisTab, key, names, 0)));
  takeIn(entryIn(allTabs, EARLIER, names, 0));
  const listed = fileKeys(entries);
  for (const { key, file } of records) {
    if (!listed.has(key)) takeIn(newEntry({ source: "file", files: [{ key, name: file.name }], time: 0 }));
    await fetchFiles([key]);
    if (!fileFor(key)) writes.push(keepFile(key, file));
  }
  await Promise.all(writes);
  // No tab of that release can see this tab's keys any more.
  if (![shown, own].some((entry) => entry && isRefused(entry))) [TEXT, EARLIER, FILES].forEach(thisTab.remove);
  return { shown, own };
}

/** What the user deletes must not come back from its first copy. */
export async function forgetFormat1(text, keys) {
  for (const shelf of [allTabs, thisTab]) {
    [TEXT, EARLIER].filter((key) => shelf.text(key) === text).forEach(shelf.remove);
  }
  await withFiles("readwrite", (store) => (keys.forEach((key) => store.delete(key)), settled(store.transaction)));
}
