// What outlasts the page: the text and the files in the browser's storage, and the text in a link.

const KEY = "symprob.text";
const EARLIER = "symprob.earlier";
const FILES = "symprob.files";
const PREFIX = "#p=";

/** This tab's own text, or else the last that any tab had. */
export function keptText(key = KEY) {
  try {
    return sessionStorage.getItem(key) ?? localStorage.getItem(key);
  } catch {
    return null;
  }
}

/** False if storage is full or turned off. */
export function keepText(text, key = KEY) {
  try {
    sessionStorage.setItem(key, text);
    localStorage.setItem(key, text);
    return true;
  } catch {
    return false;
  }
}

/** The user's text from before an example, a link or a file replaced it. */
export const keptEarlier = () => keptText(EARLIER);
export const keepEarlier = (text) => keepText(text, EARLIER);

const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = request.onblocked = () => reject(request.error);
  });

async function shelf(mode) {
  const opening = indexedDB.open("symprob");
  opening.onupgradeneeded = () => opening.result.createObjectStore("files");
  return (await settled(opening)).transaction("files", mode).objectStore("files");
}

/** Files are kept under keys of their own, so that two tabs with one name never swap their data. */
export async function keptFiles() {
  try {
    const keys = JSON.parse(keptText(FILES) ?? "[]");
    const store = await shelf("readonly");
    const found = await Promise.all(keys.map((key) => settled(store.get(key))));
    return found.filter(Boolean);
  } catch {
    return [];
  }
}

/** Each entry is `{key, file, uses}`. False if they could not be kept. */
export async function keepFiles(entries, removed) {
  try {
    const keys = JSON.stringify(entries.map((entry) => entry.key));
    const store = await shelf("readwrite");
    removed.forEach((entry) => store.delete(entry.key));
    entries.forEach((entry) => store.put(entry, entry.key));
    await settled(store.transaction);
    return keepText(keys, FILES);
  } catch {
    return false;
  }
}

/** The text goes after `#`, which no server sees. Its length comes first, since a cut text is another problem. */
export function linkTo(text) {
  const bytes = Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
  const code = btoa(bytes).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return `${location.origin}/${PREFIX}${code.length}.${code}`;
}

/** The text in the page's address, or null if there is none. Throws if the link is damaged. */
export function takeLinkedText() {
  if (!location.hash.startsWith(PREFIX)) return null;
  const [length, code] = location.hash.slice(PREFIX.length).split(".");
  history.replaceState(null, "", "/"); // or a reload would bring it back over later edits
  if (code?.length !== Number(length)) throw new RangeError("cut short");
  const bytes = Uint8Array.from(atob(code.replaceAll("-", "+").replaceAll("_", "/")), (char) => char.charCodeAt(0));
  return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
}
