// An entry of the history: `{id, time, source, isDraft, text, files}`.
//
// `source` is "typed", "example", "link" or "file". `files` lists `{key, name}`; a key always names the same bytes.
// Only a draft is ever written again, and only by the page that began it, so no tab can overwrite another's work.

export const newId = () => crypto.getRandomValues(new BigUint64Array(2)).join("-");

export const newEntry = (fields) => ({ source: "typed", text: "", files: [], ...fields, id: newId(), isDraft: false });

/** Of a draft and its copy, the copy comes first. */
export const newestFirst = (entries) => [...entries].sort((a, b) => b.time - a.time || a.isDraft - b.isDraft);

export const hasText = (entry) => /\S/.test(entry.text);

export const isOwn = (entry) => entry.source === "typed" && hasText(entry);

/** A blank page and an untouched example can be had again. */
export const isWork = (entry) => entry.files.length > 0 || (entry.source !== "example" && hasText(entry));

export const fileKeys = (entries) => new Set(entries.flatMap(({ files }) => files.map(({ key }) => key)));

/** Whether `entry` holds all that `other` does. */
export const covers = (entry, other) =>
  entry.text === other.text && other.files.every(({ key }) => entry.files.some((file) => file.key === key));

/** Lists of entries, newest first. The first of each covers the rest. */
export function grouped(entries) {
  const [groups, byText] = [[], new Map()];
  for (const entry of newestFirst(entries)) {
    if (!byText.has(entry.text)) byText.set(entry.text, []);
    const alike = byText.get(entry.text);
    const group = alike.find(([first]) => covers(first, entry));
    if (group) {
      group.push(entry);
    } else {
      alike.push([entry]);
      groups.push(alike.at(-1));
    }
  }
  return groups;
}
