// A student's work as elements. Their words only ever become text, and their pictures only ever `img` elements.

import { call } from "./calls.js";
import { element, faint } from "./dom.js";

const MATHML = "http://www.w3.org/1998/Math/MathML";

function math([tag, attributes, children]) {
  const made = document.createElementNS(MATHML, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.map((child) => (typeof child === "string" ? child : math(child))));
  return made;
}

function piece({ kind, text, math: tree }) {
  if (kind === "code") return element("code", {}, text);
  if (!tree) return text;
  return element("span", { className: "formula" }, math(tree), element("code", { className: "typed" }, text));
}

export const phrase = (pieces) => pieces.map(piece);

function picture({ name, address }) {
  const called = name ? `The picture ${name}` : "A picture";
  if (!address) return faint(`${called} is not among this student's files.`);
  const image = element("img", { src: address, alt: called });
  image.onerror = async () => {
    const cause = await call(address).catch((error) => error.status && error.message);
    image.replaceWith(faint(`${called} cannot be shown: ${cause ?? "download the file to see it"}.`));
  };
  image.onclick = () => document.body.classList.toggle("zoomed");
  return image;
}

function content(block) {
  switch (block.kind) {
    case "picture":
      return [picture(block)];
    case "rule":
      return [element("hr")];
    case "code":
      return [element("pre", {}, block.text), block.output && element("pre", { className: "output" }, block.output)];
    case "table": {
      const row = (cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, ...phrase(cell))));
      return [element("table", {}, ...block.rows.map(row))];
    }
    default:
      return phrase(block.pieces);
  }
}

/** `line` is where the answer stands in this file, or null. */
export function fileElement(file, line) {
  const answering = line === null ? null : file.blocks.findLast((block) => block.line <= line);
  const blocks = file.blocks.map((block) => {
    const made = element("div", { className: "block" }, block.label && `${block.label} `, ...content(block));
    made.classList.toggle("title", block.kind === "heading");
    made.classList.toggle("quoted", block.quoted);
    made.classList.toggle("answering", block === answering);
    return made;
  });
  const notes = [
    file.cause && `Not graded: ${file.cause}`,
    file.is_empty && "Nothing was found under this question.",
    file.is_cut && "There is more than is shown here. Download the file to see it.",
  ];
  const link = element("a", { href: file.address, download: "", title: "Download this file" }, file.name);
  const said = notes.filter(Boolean).map((note) => element("p", { className: "faint" }, note));
  return element("div", { className: "file" }, link, ...blocks, ...said);
}
