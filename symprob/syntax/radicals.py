"""`\\sqrt[3]{x}`, as a `SQRT` with the text `root`, and then `({x}, (3))`."""

from symprob.syntax.combinations import operand_at
from symprob.syntax.tokens import Token, enclosed


def with_degrees_enclosed(words: list[Token]) -> list[Token]:
    """Only LaTeX's command takes a degree: after `√`, square brackets may just group."""
    for at in reversed(range(len(words) - 1)):
        sign = words[at]
        if sign.type == "SQRT" and sign.span.text == r"\sqrt" and words[at + 1].text == "[":
            degree = operand_at(words, at + 1)
            base = operand_at(words, at + 1 + len(degree))
            if len(degree) > 2 and base and base[0].text == "{":
                last = base[-1].span
                both = [*base, Token("COMMA", ",", last), *enclosed(degree[1:-1])]
                root = [Token("SQRT", "root", sign.span), Token("OPEN", "(", last), *both, Token("CLOSE", ")", last)]
                words = [*words[:at], *root, *words[at + 1 + len(degree) + len(base) :]]
    return words
