"""Pictures, as SVG strings made with no outside program.

- `pictures_for(model, answer)`: a `Picture(kind, title, svg)` for each picture that suits the answer, perhaps none.
  The kinds are `bars`, `tree`, `curve` and `graph`. Call it before the model is told more: with `model.stream`, as each
  answer arrives. It changes nothing, and leaves out a picture that would take long or could not be read.
- `graph_svg(model, question=None)` and `graph_dot(model, question=None)`: the whole dependency graph, with a question
  marked on it. That is an answer, or the text of a question, which is then not answered.

An SVG may be saved as a file or put straight into HTML, where it takes the colour of the text around it. It holds no
script, link or id, and every name in it is escaped.
"""

from symprob.pictures.choosing import Picture, graph_dot, graph_svg, pictures_for

__all__ = ["Picture", "graph_dot", "graph_svg", "pictures_for"]
