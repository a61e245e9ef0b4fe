"""Answers on continuous and unbounded variables: closed forms, table values, approximations, formulas and code."""

import pytest

from apps.grade.marked import grader, marks, statuses
from symprob.errors import UnsupportedError

CALLS = "N ~ poisson(2)\nP(N > 2)"
TAIL = "X ~ normal(119, sd = 13.1)\nP(X > 130)"
SCORES = "X ~ normal(100, sd = 15)\nP(X > 130)"
POINT = "X ~ normal(500, sd = 100)\nquantile(X, 0.95)"
WAIT = "T ~ exponential(rate = 2)\nP(T > 1)"
WAIT_POINT = "T ~ exponential(rate = 2)\nquantile(T, 2/3)"
HEAVY = "L ~ pareto(1, 1)\nE[L]"
CONSTANT = "f(x) = c x^2 for 0 < x < 3\nc"
MEAN = "f(x) = x^2/9 for 0 < x < 3\nE[X]"
CDF = "f(x) = x^2/9 for 0 < x < 3\nF_X(x)"
SQUARE = "X ~ uniform(0, 1)\nlet Y = X^2\nf_Y(y)"
TENT = "X ~ uniform(0, 1); Y ~ uniform(0, 1)\nlet S = X + Y\nf_S(s)"
MASS = "K ~ geometric(1/3, counting = trials)\nP(K = k)"
TRIALS = "K ~ geometric(1/3, counting = trials)\nP(K > 3)"
RATE = "T ~ exponential(λ)\nE[T]"
EXACT = "S ~ binomial(100, 0.3)\nP(S <= 35)"
PLAIN = "S ~ binomial(100, 0.3)\napprox P(S <= 35)"
CORRECTED = "S ~ binomial(100, 0.3)\napprox P(S <= 35) with continuity"
RARE = "S ~ binomial(1000, 0.002)\napprox P(S = 0) with poisson"
JOINT = "f(x, y) = 2 for 0 < y < x < 1\n"
MGF = "T ~ exponential(rate = 2)\nE[e^(t T)]"


def in_r(code):
    return f"```{{r}}\n{code}\n```"


def in_python(code):
    return f"```python\nfrom scipy import stats\n{code}\n```"


RIGHT = [
    (JOINT + "f(y | x)", r"$f_{Y|X}(y|x) = \frac{2}{2x} = \frac{1}{x}$, $0<y<x$"),
    (CALLS, "P(N > 2) = 1 - 5e^{-2}"),
    (CALLS, "$1 - 5e^{-2}$"),
    (CALLS, "1 - 5*exp(-2)"),
    (CALLS, "The probability is 0.3233."),
    (CALLS, r"$P(N>2) = 1 - \sum_{k=0}^{2} \frac{e^{-2} 2^k}{k!} = 1 - 5e^{-2} \approx 0.323$"),
    (CALLS, r"$P(N>2) = \sum_{k=3}^{\infty} \frac{e^{-2} 2^k}{k!} \approx 0.323$"),
    (CALLS, "P(N >= 3) = 1 - P(N <= 2) = 1 - 0.6767 = 0.3233"),
    (CALLS, "P(X > 2) = 1 - P(X <= 2) = 1 - 0.6767 = 0.3233"),
    (CALLS, "P(N > 2) = 1 - 5e^-2"),
    (CALLS, "P(N = 0) = e^{-2} = 0.135\n\nP(N > 2) = 1 - 5/e^2"),
    (CALLS, "P(N > 2) = 1 − 5e⁻²"),
    (CALLS, in_r("1 - ppois(2, 2)")),
    (CALLS, in_r("ppois(2, lambda = 2, lower.tail = FALSE)")),
    (CALLS, in_python("print(stats.poisson.sf(2, 2))")),
    (SCORES, r"$P(X > 130) = 1 - \Phi(2)$"),
    (SCORES, r"$1 - \Phi(2)$"),
    (SCORES, "P(X > 130) = 1 - Phi(2) = 0.0228"),
    (SCORES, "P(X > 130) = P(Z > 2) = 1 - 0.9772 = 0.0228"),
    (SCORES, "z = (130 - 100)/15 = 2\n\nP(Z > 2) = 0.0228"),
    (TAIL, "P(X > 130) = 0.2005"),
    (TAIL, "P(X > 130) = P(Z > 0.84) = 1 - 0.7995 = 0.2005"),
    ("X ~ normal(119, sd = 13.1)\nP(X < 120)", "The probability is 0.5319."),
    ("X ~ normal(119, sd = 13.1)\nP(X < 120)", "z = 1/13.1 = 0.08\n\nP(Z < 0.08) = 0.5319"),
    ("X ~ normal(119, sd = 13.1)\nP(X < 120)", "P(X < 120) = 53.19%"),
    ("X ~ normal(119, sd = 13.1)\nP(X < 120)", "P(X < 120) = Φ(0.08)"),
    ("X ~ normal(119, sd = 13.1)\nP(X > 150)", "P(X > 150) = 0.0089"),
    (TAIL, in_r("1 - pnorm(130, mean = 119, sd = 13.1)")),
    (TAIL, in_r("z <- round((130 - 119)/13.1, 2)\npnorm(z, lower.tail = F)")),
    (TAIL, in_python("print(1 - stats.norm.cdf(130, loc=119, scale=13.1))")),
    (TAIL, in_python("d = stats.norm(119, 13.1)\nprint(round(d.sf(130), 4))")),
    (TAIL, "P(X > 130) = 1 - pnorm(130, 119, 13.1) = 0.2005"),
    (POINT, "x = 500 + 1.645 * 100 = 664.5"),
    (POINT, "x = 500 + 1.65(100) = 665"),
    (POINT, "The answer is 664."),
    (POINT, r"$x = 500 + 100\Phi^{-1}(0.95)$"),
    (POINT, "P(X < x) = 0.95\n\n(x - 500)/100 = 1.645\n\nx = 664.5"),
    (POINT, in_r("qnorm(0.95, 500, 100)")),
    (POINT, in_python("print(stats.norm.ppf(0.95, 500, 100))")),
    (POINT, in_r("qnorm(0.05, 500, 100, lower.tail = FALSE)")),
    (POINT, "x = 664.5, since P(X < 664.5) = 0.95"),
    (WAIT, r"$P(T > 1) = \int_1^\infty 2e^{-2t}\,dt = \left[-e^{-2t}\right]_1^\infty = e^{-2} \approx 0.135$"),
    (WAIT, "P(T > 1) = int_1^oo 2 e^(-2t) dt = e^(-2)"),
    (WAIT, r"$P(T > 1) = \int_1^\infty 2e^{-2t}\,dt = -e^{-2t}\Big|_1^\infty = e^{-2}$"),
    (WAIT, "P(T > 1) = 1 - F(1) = 1 - (1 - e^(-2)) = 0.1353"),
    (WAIT, "f(t) = 2e^{-2t} for t > 0\n\nF(t) = 1 - e^{-2t}\n\nP(T > 1) = e^{-2}"),
    (WAIT, "P(T > 1) = ∫_1^∞ 2e^(-2t) dt = 0.135"),
    (WAIT, in_r("pexp(1, rate = 2, lower.tail = FALSE)")),
    (WAIT, in_r("exp(-2)")),
    (WAIT, in_r("1 - pgamma(1, shape = 1, rate = 2)")),
    (WAIT, "P(T > t) = e^{-2t}, so P(T > 1) = e^{-2}"),
    (WAIT_POINT, r"$t = \ln 3/2$"),
    (WAIT_POINT, r"$t = \frac{\ln 3}{2} \approx 0.549$"),
    (WAIT_POINT, "1 - e^{-2t} = 2/3\n\nt = ln(3)/2"),
    (WAIT_POINT, r"$t = \ln 3/2 = 0.549$"),
    (WAIT_POINT, in_r("qexp(2/3, 2)")),
    (HEAVY, r"$E[L] = \infty$"),
    (HEAVY, r"$E[L] = \int_1^\infty \frac{1}{x} dx = \infty$"),
    (HEAVY, "The mean is infinite."),
    (HEAVY, r"$\infty$"),
    (MEAN, r"$E[X] = \int_0^3 x \cdot \frac{x^2}{9} dx = \left.\frac{x^4}{36}\right|_0^3 = \frac{9}{4}$"),
    (MEAN, r"$E[X] = \int_0^3 x f(x) dx = 2.25$"),
    (CONSTANT, r"$1 = \int_0^3 c x^2 dx = 9c$, so $c = 1/9$."),
    (CONSTANT, r"$\int_0^3 c x^2 dx = 9c = 1 \Rightarrow c = \frac{1}{9}$"),
    (CONSTANT, "c = 1/9\n\nf(x) = x^2/9"),
    (CDF, "F(x) = x^3/27"),
    (CDF, "F(x) = x^3/27 for 0 <= x <= 3"),
    (CDF, r"$F_X(x) = \int_0^x t^2/9 \, dt = \frac{x^3}{27}, \quad 0 < x < 3$"),
    (CDF, r"$$F(x) = \begin{cases} 0 & x < 0 \\ \frac{x^3}{27} & 0 \le x \le 3 \\ 1 & x > 3 \end{cases}$$"),
    (CDF, "F(t) = t^3/27"),
    (CDF, "F(x) = x^3/27\n\nAs a check, f(x) = x^2/9 for 0 < x < 3"),
    (CDF, "F(x) = x^3/27\n\nSo the CDF is f(x) = x^3/27 for 0 < x < 3"),
    (CDF, "F(x) = 0 for x < 0\nF(x) = x^3/27 for 0 <= x <= 3\nF(x) = 1 for x > 3"),
    (SQUARE, r"$f_Y(y) = \frac{1}{2\sqrt{y}}$ for $0 < y < 1$, and 0 otherwise."),
    (SQUARE, "F_Y(y) = P(X^2 <= y) = sqrt(y)\n\nf_Y(y) = d/dy sqrt(y) = 1/(2 sqrt(y))"),
    (SQUARE, r"$f(y) = \frac12 y^{-1/2}$, $y \in (0, 1)$"),
    (SQUARE, r"$\frac{1}{2\sqrt{y}}$"),
    (TENT, "f_S(s) = s for 0 < s < 1\n\nf_S(s) = 2 - s for 1 < s < 2"),
    (TENT, "f_S(s) = s for 0 < s < 1, and 2 - s for 1 < s < 2"),
    (MASS, "P(K = k) = (2/3)^(k-1) (1/3)"),
    (MASS, "P(K = k) = (2/3)^(k-1) (1/3), k = 1, 2, 3, ..."),
    (TRIALS, "P(K >= 4) = (2/3)^3 = 8/27"),
    (TRIALS, in_r("pgeom(2, 1/3, lower.tail = FALSE)")),
    (TRIALS, in_python("print(stats.geom.sf(3, 1/3))")),
    (RATE, r"$E[T] = \int_0^\infty t \lambda e^{-\lambda t} dt = \frac{1}{\lambda}$"),
    (EXACT, "P(S <= 35) = 0.8839"),
    (PLAIN, r"$P(S \le 35) \approx \Phi(5/\sqrt{21}) = \Phi(1.09) = 0.8621$"),
    (PLAIN, r"$P(S \le 35) = P(Z \le 1.09) = 0.8621$"),
    (CORRECTED, r"$P(S \le 35) \approx P(Z \le \frac{35.5 - 30}{\sqrt{21}}) = P(Z \le 1.20) = 0.8849$"),
    (CORRECTED, in_r("pnorm(35.5, 30, sqrt(21))")),
    (CORRECTED, r"$P(S \le 35) = P(S \le 35.5) = \Phi(1.2) = 0.8849$"),
    (RARE, r"$P(S = 0) \approx e^{-2} = 0.1353$"),
    ("X ~ beta(2, 3)\nP(X < 0.5)", in_r("pbeta(0.5, 2, 3)")),
    ("X ~ uniform(2, 10)\nP(X < 5)", in_python("print(stats.uniform.cdf(5, loc=2, scale=8))")),
    ("X ~ uniform(0, 1)\nP(X < 0.35)", in_r("1 - punif(0.65)")),
    ("X ~ gamma(5/2, rate = 2)\nP(X < 1)", in_r("pgamma(1, 2.5, scale = 0.5)")),
    ("X ~ uniform(0, 10)\nP(X = 3)", "P(X = 3) = 0"),
    ("N ~ poisson(2)\nP(N)", "P(N = n) = e^{-2} 2^n/n!"),
    ("X ~ uniform(0,1)\nY ~ uniform(0,1)\nX ⊥ Y?", "Yes, they are independent."),
    (JOINT + "f_X(x)", r"$f_X(x) = \int_0^x 2\,dy = 2x$ for $0<x<1$."),
    (JOINT + "E[Y | X = x]", "E[Y | X = x] = x/2"),
    (JOINT + "E[Y | X = x]", "E[Y | X = x] = x/2 for 0 < x < 1"),
    (JOINT + "P(X + Y < 1)", r"$P(X+Y<1) = \int_0^{1/2}\int_y^{1-y} 2\,dx\,dy = \frac12$"),
    (MGF, r"$M_T(t) = \frac{2}{2-t}$ for $t < 2$"),
    (CDF, "For x < 0, F(x) = 0.\n\nFor 0 <= x <= 3, F(x) = x^3/27.\n\nFor x > 3, F(x) = 1."),
    (CDF, "F(x) = x^3/27 on [0, 3]"),
    (CDF, "F(x) = x^3/27 (0 < x < 3)"),
    (
        CDF,
        r"$$\begin{aligned} F(x) &= P(X \le x) \\ &= \int_0^x \frac{t^2}{9}"
        r" dt \\ &= \frac{x^3}{27} \end{aligned}$$",
    ),
    (SQUARE, "f(x) = 1 for 0 < x < 1, so f_Y(y) = 1/(2 sqrt(y))"),
    ("T ~ exponential(rate = 2)\nF_T(t)", r"$F(t) = 1 - e^{-2t}, t \geq 0$"),
    ("T ~ exponential(λ)\nP(T > t)", r"$P(T > t) = e^{-\lambda t}$"),
    ("X ~ binomial(4, 1/2)\nN ~ poisson(2)\nP(X = 2)", "P(X = 2) = 6/16"),
    (WAIT, "P(T >= 1) = e^{-2}"),
    (WAIT, "P(T > 1) = e^-2 = 0.135"),
    (WAIT, "P(T > 1) = 1 - 0.865 = 0.135"),
    (WAIT, r"$P(T>1) = \lim_{b \to \infty} \int_1^b 2e^{-2t} dt = e^{-2}$"),
    (TAIL, "z = 11/13.1 = 0.84\n\nThe table gives 0.7995, so the probability is 1 - 0.7995 = 0.2005."),
    (TAIL, in_r("z <- (130 - 119)/13.1\nz\n1 - pnorm(z)")),
    (POINT, in_r("z <- qnorm(0.95)\nz\nz * 100 + 500")),
    ("Z ~ N(0, 1)\nquantile(Z, 0.95)", "z = 1.645"),
    (HEAVY, "E[L] = int_1^oo 1/x dx = oo"),
    (CONSTANT, "c = 0.111"),
    (CONSTANT, "k = 1/9"),
    (CONSTANT, r"$c \int_0^3 x^2 dx = 1$, so $c \cdot 9 = 1$ and $c = 1/9$"),
    (PLAIN, "mean = 30, sd = 4.58\n\nz = (35 - 30)/4.58 = 1.09\n\nThe probability is about 0.86."),
    (SCORES, "P(x > 130) = 1 - P(z < 2) = 0.0228"),
    (POINT, "P(X < k) = 0.95, so k = 664.49"),
    (
        CDF,
        r"$$F(x) = \left\{\begin{array}{ll} 0, & \text{if } x < 0, \\ x^3/27, & \text{if"
        r" } 0 \le x < 3, \\ 1, & \text{if } x \ge 3. \end{array}\right.$$",
    ),
    (
        TENT,
        r"$$f_S(s) = \begin{cases} s & 0 < s \le 1 \\ 2 - s"
        r" & 1 < s < 2 \\ 0 & \text{otherwise} \end{cases}$$",
    ),
    (
        "X ~ normal(3, sd = 2)\nlet Y = 2X\nf_Y(y)",
        r"$f_Y(y) = \frac{1}{4\sqrt{2\pi}} e^{-(y-6)^2/32}$, $-\infty < y < \infty$",
    ),
]

WRONG = [
    (CALLS, "P(N > 2) = 1 - 3e^{-2}"),
    (CALLS, "P(N > 2) = 1 - 3e^{-2} = 0.594"),
    (SCORES, r"$P(X > 130) = \Phi(2)$"),
    (SCORES, "P(X > 130) = P(Z > 2) = 0.9772"),
    (TAIL, in_r("pnorm(130, 119, 13.1)")),
    (POINT, "x = 500 + 1.96 * 100 = 696"),
    (WAIT, r"$P(T > 1) = \int_0^1 2e^{-2t}\,dt = 1 - e^{-2}$"),
    (WAIT, "P(T > 1) = e^{-1/2} = 0.607"),
    (WAIT_POINT, "t = 2 ln(3) = 2.197"),
    (HEAVY, "E[L] = 1"),
    (MEAN, r"$E[X] = \infty$"),
    (CONSTANT, "c = 1/27"),
    (CDF, "F(x) = x^3/9"),
    (SQUARE, "f_Y(y) = 1/sqrt(y), 0 < y < 1"),
    (TENT, "f_S(s) = 1/2 for 0 < s < 2"),
    (MASS, "P(K = k) = (2/3)^k (1/3)"),
    (RATE, r"$E[T] = \lambda$"),
    (PLAIN, r"$P(S \le 35) \approx \Phi(5/21) = 0.594$"),
    (JOINT + "f_X(x)", r"$f_X(x) = \int_0^1 2\,dy = 2$ for $0<x<1$."),
    (JOINT + "E[Y | X = x]", "E[Y | X = x] = x/3"),
    (MGF, r"$M(t) = \frac{1}{2-t}$"),
    (SQUARE, "f(y) = 1"),
    (WAIT, "P(T > 1) = e^2"),
    (WAIT_POINT, "t = ln(3/2)"),
    (MEAN, r"$E[X] = \int_0^3 x^3/9 dx = 81/36 = 2.35$"),
    (CONSTANT, "27c = 1, so c = 1/27"),
    (SCORES, "P(x > 130) = 0.9772"),
    (CDF, r"$$F(x) = \begin{cases} 0 & x < 0 \\ \frac{x^3}{9} & 0 \le x \le 3 \\ 1 & x > 3 \end{cases}$$"),
    ("X ~ normal(3, sd = 2)\nlet Y = 2X\nf_Y(y)", r"$f_Y(y) = \frac{1}{2\sqrt{2\pi}} e^{-(y-6)^2/32}$"),
]

IN_DOUBT = [
    (CALLS, "P(N > 2) = 1 - 5e-2"),
    (SCORES, "By the 68-95-99.7 rule, the probability is 2.5%."),
    (SCORES, "P(X > 130) = P(Z > 3) = 0.0228"),
    ("X ~ normal(119, sd = 13.1)\nP(X > 150)", "The probability is 0.0082"),
    (WAIT, r"$P(T > 1) = \int_1^\infty 2e^{-2t}dt$"),
    (WAIT, r"$P(T > 1) = \int_1^\infty 3e^{-2t}\,dt = e^{-2}$"),
    (HEAVY, "The mean does not exist."),
    (HEAVY, "The mean is not infinite."),
    (CONSTANT, "9c = 1"),
    (CDF, "F(x) = x^3/27 for 0 < x < 2"),
    (CDF, "F(x) = x^3/27 for x > 0"),
    (CDF, "F(x) = x^3/27\n\nSo the CDF is f(x) = x^3/27 for 0 < x < 3, and 0 otherwise"),
    (CDF, "F(x) = x^3/27\n\nSo the CDF is p(t) = t^3/9"),
    (CDF, "F(x) = x^3/27\n\nSo the CDF is F_Y(y) = y^3/9"),
    (CDF, "F(x) = x^3/27\n\nSo the CDF is G(x) = x^3/9"),
    (CDF, "F(x) = x^3/27\n\nIn the end P(X > x) = x^3/27"),
    (SQUARE, "f_Y(y) = 1/(2 sqrt(y))\n\nSo the density is F(y) = 1/sqrt(y), 0 < y < 1"),
    (CDF, r"$$F(x) = \begin{cases} \frac{x^3}{27} & 0 \le x \le 3 \\ 0 & \text{otherwise} \end{cases}$$"),
    (SQUARE, "f_Y(y) = 1/(2 sqrt(y)), y > 0"),
    (SQUARE, "Y is Beta(1/2, 1)."),
    (TENT, "f_S(s) = s for 0 < s < 1"),
    (TENT, "f_S(s) = s"),
    (MASS, "P(K = k) = (2/3)^(k-1)/3 for k >= 0"),
    (TRIALS, "P(K > 2) = 4/9"),
    (EXACT, r"$P(S \le 35) \approx \Phi(1.2) = 0.8849$"),
    (EXACT, r"$P(S \le 35) \approx \Phi(1.09) = 0.8621$"),
    (EXACT, "The probability is 0.8621."),
    (EXACT, in_r("pnorm(35, 30, sqrt(21))")),
    (PLAIN, r"$P(S \le 35) \approx \Phi(1.2) = 0.8849$"),
    (PLAIN, "P(S <= 35) = 0.8839"),
    (CORRECTED, r"$P(S \le 35) \approx 0.8621$"),
    (RARE, "P(S = 0) = 0.998^1000 = 0.13506"),
    ("X ~ cauchy(0, 1)\nE[X]", "E[X] = 0"),
    (CDF, "F(x) = x^3/27. This holds for x > 0."),
    (CDF, "F(x) = x^3/27 or x^3/9"),
    (CDF, "F(x) = c x^3/3"),
    (CDF, "F(x) = x^3/27 on [0, 2]"),
    (CDF, "F(x) = x^3/27 (0 < x < 2)"),
    (CDF, "F(x) is not x^3/9"),
    (CDF, "It is not true that F(x) = x^3/27."),
    (CDF, "F(x) = x^3/27 for positive x"),
    (CDF, "f(x) = x^2/9"),
    (CDF, "F(x) = x^3/27 + C"),
    (CDF, "F(x) = int_0^x t^2/3 dt = x^3/27"),
    (CDF, "F(x) = x3/27"),
    (CDF, "I guess F(x) = x^3/9, then divide by 3."),
    (SQUARE, "f_Y(y) = 1/2 sqrt(y)"),
    ("T ~ exponential(rate = 2)\nF_T(t)", r"$F(x) = 1 - e^{-\lambda x}$"),
    (
        "C ~ {a: 1/4, b: 3/4}\nX | C = a ~ exponential(1); X | C = b ~ exponential(rate = 2)\nP(C | X = x)",
        "P(C = a | X = x) = 1/2",
    ),
    (WAIT, "P(T < 1) = 1 - e^{-2} = 0.865"),
    (WAIT, r"$\lambda = 2$"),
    (WAIT, "P(T > 1) = e−2"),
    (WAIT, "P(T > 1) = e-2"),
    (CALLS, "P(N > 2) = 1 - 5 e -2"),
    (SCORES, "z = (130 - 100)/15 = 2"),
    (SCORES, "P(X > 130) = P(Z > 2)"),
    (POINT, "z = 1.645"),
    (EXACT, r"$P(S \le 35) \approx \Phi(1.2) = 0.88$"),
    (EXACT, "z = 5/4.58 = 1.09\n\nP(Z < 1.09) = 0.8621"),
    (CORRECTED, in_r("pbinom(35, 100, 0.3)")),
    (TENT, "f_S(s) = min(s, 2 - s) for 0 < s < 3"),
    (TENT, "f_S(s) = min(s, 2 - s) for s > 0"),
]

NOT_WRONG = [
    (TAIL, "P(X > 130) = P(Z > 0.83) = 0.2033"),
    ("X ~ normal(119, sd = 13.1)\nP(X > 150)", "P(X > 150) = P(Z > 2.4) = 0.0082"),
    ("N ~ poisson(2.5)\nargmax_n P(N = n)", "The most likely value is 2."),
    (MGF, r"$M(t) = \frac{2}{2-t}$"),
    (CDF, "F(x) = x^3/9\n\nOops, I mean F(x) = x^3/27"),
    (CDF, "F(x) = x^3/27 0 < x < 3"),
    (CDF, "F(x) = x^3 $/ 27$"),
    (CDF, "F(x) = x^3\n\n/ 27"),
    (CDF, "F(x) = 1/27x^3"),
    (SQUARE, "f_Y(y) = 1/2sqrt(y)"),
    ("T ~ exponential(rate = 2)\nF_T(t)", "F(t) = 1 - e^-2t"),
    ("λ = 2\nT ~ exponential(λ)\nF_T(t)", r"$F(t) = 1 - e^{-\lambda t}$"),
    (MASS, "p(k) = (2/3)^(k-1)/3, k = 1, 2, 3"),
    (WAIT, "P(T > 1) = 2.718^(-2) = 0.1354"),
    ("T ~ exponential(1)\nquantile(T, 1/3)", r"$t = \ln 3/2$"),
    ("X ~ N(0, 1)\nquantile(X, 0.95)", "z = 1.645"),
    (WAIT, "P(T > 1) = 1 - F(1)\n\nF(t) = 1 - e^{-2t}\n\n= 0.135"),
    (TENT, "f_S(s) = 1 - |s - 1|"),
]


@pytest.mark.parametrize(("sheet", "text"), RIGHT)
def test_a_right_answer_is_correct(sheet, text):
    assert statuses(text, sheet) == "c"


@pytest.mark.parametrize(("sheet", "text"), WRONG)
def test_a_plainly_wrong_answer_is_wrong(sheet, text):
    assert statuses(text, sheet) == "w"


@pytest.mark.parametrize(("sheet", "text"), IN_DOUBT)
def test_a_doubtful_answer_is_reviewed(sheet, text):
    assert statuses(text, sheet) == "r"


@pytest.mark.parametrize(("sheet", "text"), NOT_WRONG)
def test_what_may_be_meant_rightly_is_not_wrong(sheet, text):
    assert statuses(text, sheet) in ("c", "r")


LAMPS = """
problem 3 "A lamp's life in years has the density c x^2 for 0 < x < 3."
f(x) = c x^2 for 0 < x < 3
part a "Find c."
c
part b "Find the CDF."
F_X(x)
part c "Find the variance."
Var(X)
"""


def test_a_problem_in_latex():
    text = r"""\documentclass{article}\begin{document}\section*{Problem 3}\begin{enumerate}
\item[(a)] We need \[ 1 = \int_0^3 c x^2\,\mathrm{d}x = c \left[ \frac{x^3}{3} \right]_0^3 = 9c, \] so $c = \frac19$.
\item[(b)] \[ F(x) = \begin{cases}
0 & \text{if $x < 0$}, \\
\dfrac{x^3}{27} & \text{if $0 \le x \le 3$}, \\
1 & \text{if $x > 3$}.
\end{cases} \]
\item[(c)] \begin{align*}
E[X^2] &= \int_0^3 \frac{x^4}{9}\,dx = \frac{27}{5} \\
\operatorname{Var}(X) &= E[X^2] - E[X]^2 = \frac{27}{5} - \left(\frac94\right)^2 = \frac{27}{80}
\end{align*}
\end{enumerate}\end{document}"""
    assert statuses(text, LAMPS, "work.tex") == "ccc"


def test_what_follows_from_a_wrong_constant_is_not_wrong():
    text = "Problem 3\n\n(a) c = 1/27\n\n(b) F(x) = x^3/81\n\n(c) Var(X) = 9/5 - 9/16 = 99/80"
    assert statuses(text, LAMPS) == "wrr"


def test_what_follows_from_a_wrong_formula_is_not_wrong():
    text = "Problem 3\n\n(a) c = 1/9\n\n(b) F(x) = x^2/9\n\n(c) Var(X) = 9/2 - 4 = 1/2"
    assert statuses(text, LAMPS) == "cwr"


def test_an_error_is_carried_into_a_closed_form():
    sheet = "N ~ poisson(2)\nP(N = 0)\nP(N > 0)"
    assert statuses("(a) P(N = 0) = 2e^{-2} = 0.271\n\n(b) P(N > 0) = 1 - 0.271 = 0.729", sheet) == "wf"


def test_an_exact_value_and_its_approximation_in_two_parts():
    sheet = f"{EXACT}\napprox P(S <= 35) with continuity"
    assert statuses("(a) P(S <= 35) = 0.8839\n\n(b) P(S <= 35) ≈ Φ(1.2) = 0.8849", sheet) == "cc"


def test_keys_are_written_as_in_a_book():
    assert marks("", CALLS)[0].question.key == "1 − 5e⁻² (about 0.32332)"
    assert marks("", CDF)[0].question.key == "0 for x ≤ 0; x³/27 for 0 < x < 3; 1 otherwise"


def test_a_hint_gives_no_formula_away():
    (mark,) = marks("F(x) = x^3/9", CDF, explain=True)
    assert mark.status == "wrong" and "27" not in mark.hint


def test_a_question_with_no_key_stops_the_grading():
    with pytest.raises(UnsupportedError) as raised:
        grader("X ~ cauchy(0, 1); Y ~ lognormal(0, sd = 1); G ~ beta(1/3, 1/5)\nP(sin(X Y) + G^Y > X)")
    assert raised.value.line == 2 and "nothing was graded" in raised.value.hint


def test_a_formula_without_a_label_or_a_name_is_not_missing():
    assert statuses("Problem 3\n\nc = 1/9\n\nIntegrating gives $x^3/27$.", LAMPS)[:2] == "cr"
    assert statuses("Problem 3\n\n(a) c = 1/9\n\n(b)\n\n(c) Var(X) = 27/80", LAMPS) == "cmc"
    assert statuses("Problem 3\n\n(a) c = 1/9\n\nThen $x^3/27$.\n\n(c) Var(X) = 27/80", LAMPS)[1] == "r"


@pytest.mark.parametrize("filler", ["F(x) = ", "F(x) = x, ", "(", "x in (0, ", "k = 1, ", "for x > 0 ", "; "])
def test_a_long_line_of_scraps_is_reviewed(filler):
    assert statuses("F(x) = 1 + " + filler * 80, CDF) == "r"
