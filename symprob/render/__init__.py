"""Results and errors as people read them.

`layout` turns each kind of answer into a few blocks, once. `text`, `latex`, `markdown` and `html` each draw those
blocks.
"""
