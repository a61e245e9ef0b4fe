"""One of our SVG pictures as TikZ, shape for shape. It knows only what `canvas` writes."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, fromstring

from symprob.render.sentences import sentence_latex
from symprob.render.svg.canvas import INK

POINTS_IN_A_PIXEL = 0.62

_ANCHORS = {"start": "base west", "middle": "base", "end": "base east"}
_NUMBER = re.compile(r"-?[\d.]+")


def tikz(svg: str) -> str:
    root = fromstring(svg)
    left, top, width, height = root.attrib["viewBox"].split()
    font = rf"\fontsize{{{_length(root.attrib['font-size'])}}}{{0pt}}\selectfont"
    lines = [
        rf"\begin{{tikzpicture}}[x={POINTS_IN_A_PIXEL}pt, y=-{POINTS_IN_A_PIXEL}pt, inner sep=0pt, font={font}]",
        rf"\useasboundingbox ({left},{top}) rectangle ++({width},{height});",
        *filter(None, map(_command, root)),
        r"\end{tikzpicture}",
    ]
    return "\n".join(lines)


def _command(element: Element) -> str:
    its = element.attrib
    match element.tag.rpartition("}")[2]:
        case "text":
            look = f"anchor={_ANCHORS[its['text-anchor']]}, opacity={its.get('opacity', 1)}"
            return rf"\node[{look}] at ({its['x']},{its['y']}) {{${sentence_latex(element.text or '')}$}};"
        case "rect":
            shape = f"({its['x']},{its['y']}) rectangle ++({its['width']},{its['height']})"
        case "circle":
            shape = f"({its['cx']},{its['cy']}) circle[radius={its['r']}]"
        case "polyline" | "polygon" as tag if its["points"]:
            shape = _path(f"M{its['points']}" + ("Z" if tag == "polygon" else ""))
        case "path":
            shape = _path(its["d"])
        case _:
            return ""
    return rf"\path[{', '.join(_options(its))}] {shape};"


def _path(path: str) -> str:
    steps = []
    for letter, rest in re.findall("([MLCZhv])([^MLCZhv]*)", path):
        numbers = _NUMBER.findall(rest)
        points = [f"({x},{y})" for x, y in zip(numbers[::2], numbers[1::2], strict=False)]
        match letter:
            case "M" | "L":
                steps += [f"-- {point}" if at or letter == "L" else point for at, point in enumerate(points)]
            case "C":
                steps.append(".. controls {} and {} .. {}".format(*points))
            case "Z":
                steps.append("-- cycle")
            case _:
                steps.append(f"-- ++({rest},0)" if letter == "h" else f"-- ++(0,{rest})")
    return "\n  ".join(" ".join(steps[at : at + 5]) for at in range(0, len(steps), 5))


def _options(its: dict[str, str]) -> Iterator[str]:
    for ours, theirs in (("fill", "fill"), ("stroke", "draw")):
        if its.get(ours, "none") != "none":
            opacity = float(its.get(f"{ours}-opacity", 1)) * float(its.get("opacity", 1))
            yield f"{theirs}={_colour(its[ours])}, {theirs} opacity={opacity:g}"
    yield f"line width={_length(its.get('stroke-width', '1'))}"
    yield from (f"line {end}={its[name]}" for end in ("cap", "join") if (name := f"stroke-line{end}") in its)
    if "rx" in its:
        yield f"rounded corners={_length(its['rx'])}"
    if "stroke-dasharray" in its:
        yield "dash pattern=on {} off {}".format(*map(_length, its["stroke-dasharray"].split()))


def _colour(colour: str) -> str:
    return "black" if colour == INK else "{{rgb,255:red,{};green,{};blue,{}}}".format(*bytes.fromhex(colour[1:]))


def _length(pixels: str) -> str:
    return f"{float(pixels) * POINTS_IN_A_PIXEL:.2f}pt"
