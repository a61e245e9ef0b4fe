"""What the text of a statement must hold for a rare reading to apply. A search spares a walk of the tree, or an import.

A pattern may match too much. Where one matches too little, the spelling is left unread, and so is refused.
"""

from symprob.deferred import regex

# Families
AN_INDEX = regex(r"(?:_\{?|\[) *[<>≤\\ijkn]|[ᵢⱼₖₙ]")
A_FREE_INDEX = regex(r"(?<![^\W\d_])[ij](?![^\W\d])|[ᵢⱼ]")
A_SIZE = regex(  # a range that ends in a name, dots, or a sum over a subscript
    r"\.\.[\d (]{0,9}[^\W\d]|\. ?\. ?\.|[…⋯]|dots|· ?· ?·|_\{[^}]{0,20}(?:[<≤:]|\\l)"
    r"|(?:um|od|[ua]p|[∑∏ΣΠ⋃⋂∪∩])\W{0,3}(?:limits)?[_^][\s\S]{0,200}\w[_[]"
)

# Shorthands
A_MASS_OR_DOTS = regex(r"[Ppℙ]r?\}?\s?_|\. ?\. ?\.|[…⋯．﹒]|dots|· ?· ?·")
A_CALL = regex(  # a density, a function with no brackets, a statistic, a bracket of end values or `d/dx`
    r"(?<![a-z])[fF](?![a-z\[\d])|[fF][_(]|sin|cos|tan|Phi|median|mode|_\{?\s?(?:\\left)?\("
    r"|(?:\W|vert|mid)_|\^.{1,40}_|(?<![a-z])d\W*[/^}]|[^ -~\s∩∪∧∨¬≠≥⊥∈]|\\bar|\\overline|(?:mu|sigma)_"
)
AN_OBSERVED_LIST = regex(r"=\s*(?:(?:\\left)?[\[(]|[a-z]\[\d+\.\.)|[\])]\s*=\s*\w+\[")
A_NUMBERED_VALUE = regex(r"_\{?[ijklm]\b")
A_RANDOM_END = regex(r"(?:\.\.|\^|<=|≤)[ {]*[A-Z]")
A_LEFT_OUT_START = regex(r"_ *\{[^}]{0,9}(?:[<≤⩽≦＜]|\\l)")
SHORTHANDS = (A_LEFT_OUT_START, A_MASS_OR_DOTS, A_CALL, AN_OBSERVED_LIST, A_NUMBERED_VALUE, A_RANDOM_END)
A_SHORTHAND = regex(  # it matches wherever one of those does, as a test holds, and is six times as quick as their union
    r"[^ -\]`-~\s∩∪∧∨¬≠≥⊥∈]|\.(?!\d)|<=|=\s*(?:[\[(\\]|\w+\[)|d(?:ots|\W*[/}])|[fF](?![a-z\[\d])"
    r"|sin|cos|tan|Phi|median|mode|\\bar|\\overline"
)
