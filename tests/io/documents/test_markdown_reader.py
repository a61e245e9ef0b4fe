"""Markdown and plain text, as people type them."""

import pytest

from made_documents import blocks, shown


@pytest.mark.parametrize(
    "text",
    [
        "a*b*c and p_a + p_b",
        "2**3 + 4**2 and 2 ** 3 + 4 ** 2 and p**k*q**n",
        "P(A)* P(B)* P(C) and 0.2 *0.3* 0.4",
        "it costs $5 or $10, and US$7",
        "hires$long + hires$short",
        "P(X<a and Y>b) < P(A<B>C)",
        "P(~~A) = P(~~B)",
        "P(T)\n=\n0.067",
        "P(T)\n>= 0.06",
        "#of heads = 3",
    ],
)
@pytest.mark.parametrize("name", ["a.md", "a.txt"])
def test_what_only_looks_like_markup_is_left_alone(name, text):
    assert shown(name, text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#Problem 1\nyes", "heading:Problem 1 ¶ yes"),
        ("Title\n=====\n\n## b {.tabset}", "heading:Title ¶ heading:b"),
        ("P(A) = 0.05\n----\n0.11", "P(A) = 0.05 ¶ rule: ¶ 0.11"),
        ("P(T) = 1\n   - 0.933\n = 0.067", "P(T) = 1 ¶ [-] 0.933\n= 0.067"),
        ("+ 0.05*0.98", "[+] 0.05*0.98"),
        ("1. a\n1. b\n\n7) c", "[1.] a ¶ [1.] b ¶ [7)] c"),
        ("a\n\n    P(A) = $x$", "a ¶ P(A) = ⟦x⟧"),
        ("*so* _it_ ___is___ ~~not~~ [here](https://a.org/b_(c))", "so it is here"),
        ("$ x $ and \\(y\\) and \\\\(z\\\\), for \\$5 or $w$", "⟦x⟧ and ⟦y⟧ and ⟦z⟧, for $5 or ⟦w⟧"),
        ("so $$a = b \\\\\n- c$$ holds", "so\n⟦a = b⟧\n⟦- c⟧\nholds"),
        ("1 - $$p$$ = $$q$$", "1 - ⟦p⟧ = ⟦q⟧"),
        ("\\begin{align}\na &= b\n+ c \\\\ &= 5%\n\\end{align}", "⟦a &= b + c⟧\n⟦&= 5\\%⟧"),
        ("$`x`$ ![](https://latex.codecogs.com/png.latex?P%28A%29=%5Cfrac12)", "⟦x⟧ ⟦P(A)=\\frac12⟧"),
        ("E\\[X\\] = 2", "E[X] = 2"),
        ("\\newcommand{\\p}[1]{P(#1)}\n\n$\\p{A}$", "⟦P(A)⟧"),
        ("---\ntitle: 0.3\n---\na <!-- 0.4 -->\n\n::: {.x}\nb\n:::", "a ¶ b"),
        ("A<sup>c</sup> &cap; B<br>= <s>1</s> 2", "A^{c} ∩ B\n= 2"),
        ("\\textcolor{red}{50% of it}\n\\newpage\nb", "50% of it ¶ b"),
        ("\\begin{enumerate}[a)]\n\\item x\n\\item y\n\\end{enumerate}", "[a)] x ¶ [b)] y"),
        (
            '![](a%20b.png "t") <img src="c_d.png" width=50%> \\includegraphics{e}',
            "picture:a b.png ¶ picture:c_d.png ¶ picture:e",
        ),
        ("| a | P(A|B) |\n|--|--|\n| $x|y$ | 2 |", "table:a | P(A|B)\n⟦x|y⟧ | 2"),
        ("`r a*b*c` and $p = `r x$y`$ and `z`", "«a*b*c» and ⟦p = «x$y»⟧ and z"),
        (
            "```{r}\n#| fig-width: 7\nknitr::include_graphics('a.png')\n```",
            "code:knitr::include_graphics('a.png') ¶ picture:a.png",
        ),
        ("```{r}\n1\n```{r}\n2\n```", "code:1 ¶ code:2"),
        ("a\ue000b &#xe001; &#xf0000;", "a b"),
    ],
)
def test_markdown(text, expected):
    assert shown("a.md", text) == expected


def test_bold_is_noted():
    assert blocks("a.md", "**(a)** 0.5*0.7 = **0.35**")[0].stressed == ("(a)", "0.35")


def test_a_tag_that_is_left_open_ends_with_its_paragraph():
    assert [block.stressed for block in blocks("a.md", "<b>a\n\nb")] == [("a",), ()]


def test_quotations_and_call_outs_are_set_apart():
    assert [block.is_quoted for block in blocks("a.qmd", "> a\n\n::: {.callout-note}\nb\n:::\nc")] == [
        True,
        True,
        False,
    ]


def test_blocks_know_their_lines():
    text = "---\na: b\n---\n$$\nx\n$$\n\n```{r}\n1\n```\n\n- c\n\n# d"
    assert [block.line for block in blocks("a.Rmd", text)] == [4, 8, 12, 14]


@pytest.mark.parametrize(
    ("opening", "is_run", "output"),
    [
        ("{r}", True, None),
        ("{r a, eval = FALSE}", False, None),
        ("{r}\n#| eval: false", False, None),
        ("{r include=F}", True, ""),
        ("{r, results='hide'}", True, ""),
        ("r", False, None),
    ],
)
def test_a_chunk_runs_and_prints_as_its_options_say(opening, is_run, output):
    (code,) = blocks("a.Rmd", f"```{opening}\nx <- 1\n```")
    assert (code.text, code.language, code.is_run, code.output) == ("x <- 1", "r", is_run, output)


@pytest.mark.parametrize(
    "text",
    [
        "```r\nx\n```\n\n```\n## [1] 0.4\n```",
        "``` r\nx\n```\n\n    ## [1] 0.4\n",
        "a\n\n    x\n\n    ## [1] 0.4\n",
        "```r\nx\n```\n\n```\n## Warning: 3 rows\n```\n\n```\n## [1] 0.4\n```",
        "```r\nx\n#> [1] 0.4\n```",
    ],
)
def test_knitted_output_belongs_to_its_code(text):
    code = blocks("a.md", text)[-1]
    assert (code.text, code.is_run, code.output) == ("x", True, "[1] 0.4")


def test_inline_code_gives_its_language():
    assert blocks("a.qmd", "`{python} x`")[0].language == "python"


@pytest.mark.parametrize("text", ["![](data:image/png;base64,aGk=)", "![][a]\n\n[a]: <data:image/png;base64,aGk=>"])
def test_a_picture_in_the_text_is_kept(text):
    assert [block.image for block in blocks("a.md", text)] == [b"hi"]


def test_plain_text_keeps_its_lines_and_indentation():
    text = "1. a = $x$\n   - **b**  c\n\n# d\n```\ne\n```"
    assert shown("a.txt", text) == "1. a = ⟦x⟧\n   - b  c ¶ heading:d ¶ code:e"


def test_a_percent_sign_starts_a_comment_only_in_plain_text_that_has_latex():
    assert shown("a.txt", "% faulty = 11") == "% faulty = 11"
    assert shown("a.txt", "% x = 11\n$x$ \\\\ % y") == "⟦x⟧"


def test_an_indented_chunk_that_prints_nothing_is_code_in_a_knitted_file():
    text = "a\n\n    # rates\n    p <- 0.2\n\nb\n\n    2 * p\n\n    ## [1] 0.4\n"
    assert [each.text for each in blocks("a.md", text) if each.kind == "code"] == ["# rates\np <- 0.2", "2 * p"]
