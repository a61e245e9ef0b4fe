"""The limits on one document, and the errors for a document that passes one or is damaged."""

from symprob.errors import FileError

MOST_BYTES = 100_000_000  # of a file, and of what it unpacks to
MOST_CHARACTERS = 2_000_000  # of Markdown, LaTeX or plain text, without the pictures in it
MOST_MARKUP_BYTES = 30_000_000  # of HTML or XML
MOST_TOKENS = 2_000_000  # of LaTeX, counting each time that one is read
MOST_LEVELS = 100  # of brackets, lists or elements inside one another
MOST_FORMULAS = 50_000  # with the other pieces of code and LaTeX in Markdown
MOST_PAGES = 200
MOST_PAGE_MARKS = 300_000  # letters, lines and pictures on one page of a PDF


def require_at_most(amount: int, limit: int, what: str) -> None:
    """Refuse a document that has more than `limit` of `what`."""
    if amount > limit:
        raise too_much(limit, what)


def too_much(limit: int, what: str) -> FileError:
    return FileError(f"it has more than {limit:,} {what}", hint="hand in a shorter or simpler file")


def require_depth(depth: int) -> None:
    require_at_most(depth, MOST_LEVELS, "levels of nesting")


def damaged(kind: str) -> FileError:
    return FileError(f"it is a damaged {kind}", hint="save or export it again, and hand that in")


def locked(kind: str) -> FileError:
    return FileError(f"it is a {kind} that needs a password", hint="save it without the password")
