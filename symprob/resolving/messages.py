"""`Message = "win a prize"`: an event of its own under the class, so that no table over the vocabulary is ever made."""

from symprob.errors import NamingError, NotationError
from symprob.model.claims import Fact
from symprob.model.draws import Draw, Tabulated, Values, WeightRow
from symprob.model.terms import TRUE, Const, RandomVar, Term, mentioned, op
from symprob.model.variables import MESSAGE_MARK, UNSEEN, Kind, Origin, Variable, label
from symprob.resolving.scope import Scope
from symprob.syntax import tree


def message_event(scope: Scope, column: str, link: str, expr: tree.Expr) -> Term:
    if link != "=" or not isinstance(expr, tree.Name):
        raise NotationError(
            f"`{column}` is free text", expr.span, f'give one message, as in `{column} = "win a prize"`'
        )
    model, message = scope.model, scope.unaliased(expr).text
    text, smoothing = model.texts[column]
    if unknown := text.unknown_words(message):
        listed = ", ".join(f"`{word}`" for word in unknown[:10]) + " and more" * (len(unknown) > 10)
        scope.notes.append(f"words that the training text lacks are left out: {listed}")
    name = f"{column}{MESSAGE_MARK}{message}"
    if name not in model.variables:
        other = UNSEEN + "'" * (message == UNSEEN)
        chances = ((value, text.likelihood(message, label(value))) for value in model.values(text.parent))
        rows: dict[Values, WeightRow] = {
            (value,): {(message,): p, (other,): 1 - p} for value, p in chances if p is not None
        }
        model.journal.put(model.variables, name, Variable(name, Kind.LABEL, (message, other), Origin.FILE, expr.span))
        made = Draw((name,), TRUE, Tabulated(rows, smoothing=smoothing), False, (text.parent,))
        model.journal.append_at(model.draws, name, made)
        model.add_edge(text.parent, name, expr.span)
        model.add_fact(Fact(made, expr.span))
    return op("=", RandomVar(name), Const(message, '"'))


def require_one_message(scope: Scope, term: Term, expr: tree.Node) -> None:
    """Each message's chance is a product over its words, and those of two messages belong to no one distribution."""
    columns = [name.partition(MESSAGE_MARK)[0] for name in scope.model.under(mentioned(term)) if MESSAGE_MARK in name]
    if len(set(columns)) < len(columns):
        raise NamingError("one probability cannot be about two messages", expr.span, "ask about each in turn")
