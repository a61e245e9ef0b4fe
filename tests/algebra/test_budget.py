import gc
import sys

import pytest
import sympy

from symprob import Limits, limits
from symprob.algebra.budget import watched


@pytest.mark.skipif(bool(sys.gettrace() and sys.getprofile()), reason="both hooks are taken")
def test_time_runs_out_in_sympy_and_never_in_a_finaliser():
    finalised = []

    class Litter:
        def __del__(self):
            finalised.append(True)

    with limits.applied(Limits()), pytest.raises(limits.Undecided), limits.solver_budget(-1), watched():
        Litter()
        gc.collect()
        sympy.factorint(91)
    assert finalised
