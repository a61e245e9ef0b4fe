"""LaTeX files, and the formulas of every format."""

import pytest

from made_documents import blocks, shown


@pytest.mark.parametrize(
    ("formula", "rows"),
    [
        ("a &= b\n+ c \\\\[2pt] &= d \\label{x} \\tag{1} \\nonumber", ["a &= b + c", "&= d"]),
        (r"\begin{aligned} a \\ [b] \end{aligned}", ["a", "[b]"]),
        (r"f = \begin{cases} 1 \\ 0 \end{cases}", [r"f = \begin{cases} 1 \\ 0 \end{cases}"]),
        (r"\cancel{a = 1} \\ a = 2", ["a = 2"]),
        (r"\xcancel{0.8} \\ 0.7", ["0.7"]),
        (r"\frac{\cancel{P(X=1)} b}{\cancel{c}}", [r"\frac{ P(X=1) b}{ c }"]),
        (r"a = \cancel{0.5} 0.6", ["a = 0.6"]),
        (r"a = b = \cancel{0.5}", ["a = b"]),
        (r"\underbrace{a + b}_{\text{sum}} + \underbrace{c}_\text{d}", ["a + b + c"]),
        (r"{\color{red} 1} + \textcolor{red}{2} + \color{red}{3}\phantom{4}", ["1 + 2 + 3"]),
        (r"\frac\mathbf{12}\mathbf{34} x^\mathbf{10} \cdot\mathbf{y}", [r"\frac{12}{34} x^{10} \cdot y"]),
        (r"1\,000 \; a\!b \mkern-13mu c", [r"1\,000 ab c"]),
        (r"\quad a = 1 \qquad b = 2", [r"a = 1 \quad b = 2"]),
        (r"P(\text{not $A$}) P(~A)", [r"P(\text{not } A ) P(~A)"]),
        (r"{1 + a \over 2} {5 \choose 2}", [r"{\frac{1 + a}{2}} {\binom{5}{2}}"]),
        (r"a \intertext{so} b", ["a", r"\text{so}", "b"]),
    ],
)
@pytest.mark.parametrize("name", ["a.tex", "a.md", "a.txt", "a.html"])
def test_a_formula_holds_only_mathematics(name, formula, rows):
    assert shown(name, f"\\[{formula}\\]") == "\n".join(f"⟦{row}⟧" for row in rows)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\documentclass{a} x $ \begin{document} b \end{document} c", "b"),
        ("a % b\nc\n\nd\\\\e", "a c ¶ d\ne"),
        (r"\iffalse a \ifx b \fi \else c \fi \begin{comment} d \end{comment}", "c"),
        (r"\newif\ifkey \keytrue \ifkey a \else b \fi", "a"),
        ("5\\% and 6% of them\nand $7% = x$", "5% and 6‰ and ⟦7‰ = x⟧"),
        (r"\newcommand{\p}[2][P]{#1(#2)} \def\q(#1){\p[Q]{#1}} $\p{A} \q(B)$", "⟦P(A) Q(B)⟧"),
        (r"\DeclareMathOperator*{\E}{E} $\E X$", r"⟦\operatorname{E} X⟧"),
        (r"\let\old\Pr \renewcommand{\Pr}[1]{\old(#1)} $\Pr A$", r"⟦\Pr(A)⟧"),
        (r"\def\be{\begin{equation}} \def\ee{\end{equation}} \be x \ee y", "⟦x⟧\ny"),
        (r"\newenvironment{l}{\begin{itemize}}{\end{itemize}} \begin{l}\item a\end{l}", "[•] a"),
        (
            r"\section{A}\subsection{}\section*{B}\paragraph{C} d",
            "heading:[1] A ¶ heading:[1.1]  ¶ heading:B ¶ heading:C ¶ d",
        ),
        (r"\newcounter{p}\def\n{\stepcounter{p}\section*{Q\thep}} \n\n", "heading:Q1 ¶ heading:Q2"),
        (r"\begin{enumerate}\item\begin{enumerate}\item a\item[z] b\item c", "[1.]  ¶ [(a)] a ¶ [z] b ¶ [(b)] c"),
        (r"\begin{enumerate}[Part (a)]\setcounter{enumi}{2}\item x", "[Part (c)] x"),
        (r"\begin{enumerate}[nosep, label=\textbf{\Roman*.}, start=4]\item x", "[IV.] x"),
        (r"\setlist[enumerate,1]{label=\alph*)}\begin{enumerate}\item x", "[a)] x"),
        (r"\renewcommand{\labelenumi}{(\roman{enumi})}\begin{enumerate}\item x", "[(i)] x"),
        (r"\begin{enumerate}\item a\end{enumerate}\begin{enumerate}[resume]\item b", "[1.] a ¶ [2.] b"),
        (r"\begin{questions}\question[5] a\begin{parts}\part b\end{parts}\question c", "[1.] a ¶ [(a)] b ¶ [2.] c"),
        (
            r"\begin{problem}{3}a\end{problem}\begin{problem}b\end{problem}",
            "heading:Problem 3 ¶ a ¶ heading:Problem 4 ¶ b",
        ),
        (r"\newtheorem{e}{Exercise}\begin{e}[5 points]\end{e}", "heading:Problem 1 ¶ 5 points"),
        (r"\begin{proof} a \end{proof}", "Solution. ¶ a"),
        (r"\begin{tabular}{c|c} a & $b$ \\ \hline \multicolumn{2}{c}{3} \end{tabular}", "table:a | ⟦b⟧\n3"),
        (r"\begin{tikzpicture}\node{0.3};\end{tikzpicture}\includegraphics[a]{b}", "picture:tikzpicture ¶ picture:b"),
        ("\\begin{lstlisting}[language=R]\n5 %% 2\n\\end{lstlisting}", "code:5 %% 2"),
        (r"\own{1}{2} caf\'e \sout{no} P(A \cap B) = 2 \other 3", r"1 2 café P(A \cap B) = 2 \other 3"),
        ("$a\n\nb } \\textit{c \\end{d}", "⟦a⟧ ¶ b c"),
    ],
)
def test_latex(text, expected):
    assert shown("a.tex", text) == expected


def test_stress_is_noted():
    assert blocks("a.tex", r"\textbf{(a)} {\bf so} $x = \boxed{0.7}$")[0].stressed == ("(a)", "so", "0.7")


@pytest.mark.parametrize(
    ("text", "is_quoted"),
    [
        (r"\begin{problem} $p = 1$ \end{problem} $q = 0$", True),
        (r"\begin{problem} Find it. \end{problem}", True),
        (r"\begin{problem} a \begin{solution} b \end{solution} \end{problem} c", False),
        (r"\begin{problem} $p = 1$ \end{problem}", False),
    ],
)
def test_a_problem_is_a_statement_unless_the_work_is_in_it(text, is_quoted):
    assert blocks("a.tex", text)[1].is_quoted == is_quoted


def test_blocks_know_their_lines():
    text = "\\def\\a{\nb}\n\\begin{document}\n% c\n\\a\n\n\\[\nd\n\\]\n\n\\section{e}"
    assert [block.line for block in blocks("a.tex", text)] == [5, 7, 11]


def test_a_file_that_is_brought_in_is_unread_like_a_picture():
    text = r"\input{macros}\begin{document}(b) \input{part_b}\end{document}"
    assert [(block.kind, block.text) for block in blocks("a.tex", text)] == [("text", "(b)"), ("picture", "part_b")]
