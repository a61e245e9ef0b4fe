"""HTML from an editor, from knitr and from a notebook."""

import pytest

from made_documents import blocks, shown


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<title>t</title><p>a &times;\n b<br>=&nbsp;c<p>d</body>e", "a × b\n= c ¶ de"),
        ("<h2>a <i>b</i></h2><hr>", "heading:a b ¶ rule:"),
        ("<ol type=a start=2><li><p>x</p><ul><li>y</ul><li>z</ol>", "[b.] x ¶ [•] y ¶ [c.] z"),
        ("<ol style='list-style-type: lower-roman'><li value=4>x</ol>", "[iv.] x"),
        ("2<sup>3</sup> on the 2<sup>nd</sup>, <sup>1</sup>&frasl;<sub>2</sub>", r"2^{3} on the 2nd,  \frac{1}{2}"),
        ("1<del>2</del><s>3</s><i style='text-decoration: line-through'>4</i>5", "1 5"),
        ("a<p hidden>b</p><p style='display: none'>c</p><!-- d --><script>e</script>", "a"),
        ('<span class="math inline">\\(a &lt; b\\)</span> <script type="math/tex">c</script>', "⟦a < b⟧ ⟦c⟧"),
        ('<img class="equation_image" data-equation-content="\\frac12">', "⟦\\frac12⟧"),
        ("<math><mfrac><mn>1</mn><msup><mi>p</mi><mn>2</mn></msup></mfrac></math>", r"⟦\frac{1}{p^{2}}⟧"),
        ("<math><mover><mi>A</mi><mo>¯</mo></mover><mtext>or not</mtext></math>", r"⟦\overline{A}\text{or not}⟧"),
        ("<math><mo>(</mo><mfrac linethickness=0><mn>5</mn><mn>2</mn></mfrac><mo>)</mo></math>", r"⟦\binom{5}{2}⟧"),
        ("<math><mi>x</mi><annotation encoding='application/x-tex'>y</annotation></math>", "⟦y⟧"),
        ("<table><tr><th>a<th>b<tr><td><p>1</p><td>2</table>", "table:a | b\n1 | 2"),
        ("<table><tr><td><p>a</p><p>b</p></table>", "a ¶ b"),
    ],
)
def test_html(page, expected):
    assert shown("a.html", page) == expected


@pytest.mark.parametrize(
    "page",
    [
        '<pre class="r"><code>x</code></pre><pre><code>## [1] 0.4</code></pre>',
        '<div class="cell-code"><pre>x</pre></div><div class="cell-output"><pre>[1] 0.4</pre></div>',
        '<div class="prompt">In [1]:</div><div class="input_area"><pre>x</pre></div>'
        '<div class="output_area"><pre>[1] 0.4</pre></div>',
    ],
)
def test_output_belongs_to_its_code(page):
    (code,) = blocks("a.html", page)
    assert (code.text, code.is_run, code.output) == ("x", True, "[1] 0.4")


def test_a_plot_is_told_from_a_photograph():
    picture = '<p><img src="data:image/png;base64,aGk=" width="672"></p>'
    photograph, _, plot = blocks("a.html", f'{picture}<pre class="r">plot(x)</pre>{picture}')
    assert (photograph.is_plot, plot.is_plot, plot.image) == (False, True, b"hi")


def test_what_is_typed_into_a_form_is_text():
    page = '<p>(a) <input value="0.11"><input type="hidden" value="7"></p>'
    assert [block.text for block in blocks("a.html", page)] == ["(a) 0.11"]
