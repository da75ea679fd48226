"""Loads python.py under a name that is no file's, so that coverage tools do not count it as the user's code."""

import os
import sys

_here = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if entry != _here]
if sys.version_info >= (3, 6) and not os.environ.get("TRIAD_INSIDE_TEST"):
    with open(os.path.join(_here, "python.py"), "rb") as _hook:
        exec(compile(_hook.read(), "<triad>", "exec"), {"__name__": __name__, "HERE": _here})
