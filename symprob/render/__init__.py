"""Results and errors as people read them.

`layout` turns each kind of answer into a few blocks, once. `text`, `latex` and `markdown` each draw those blocks
and know no kind of answer.
"""
