"""Python imports this module as it starts. It loads the hook, and then the module that it hides."""

import sys

import triad_tests  # noqa: F401  (This also takes the hook's folder off sys.path.)

_this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # noqa: F401
except ImportError:
    sys.modules["sitecustomize"] = _this
