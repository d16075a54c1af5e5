"""Sentiment for English and Chinese movie and library reviews. Only the names in `__all__` are public."""

import os
from pkgutil import resolve_name
from typing import TYPE_CHECKING

__all__ = ["Refused", "Scored", "Scorer", "UserError"]

# By default, ONNX Runtime stores a device id on import and sends telemetry to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

if TYPE_CHECKING:
    from reviewpulse.errors import UserError
    from reviewpulse.schema.typed_dicts import Refused, Scored
    from reviewpulse.scoring.scorer import Scorer
else:
    # Import lazily, so that `--help` does not load numpy and ONNX Runtime. `__getattr__` is hidden from type
    # checkers, which would otherwise accept any attribute name.
    _MODULE_BY_NAME = {
        "Refused": "schema.typed_dicts",
        "Scored": "schema.typed_dicts",
        "Scorer": "scoring.scorer",
        "UserError": "errors",
    }

    def __getattr__(name):
        if name not in _MODULE_BY_NAME:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return resolve_name(f"reviewpulse.{_MODULE_BY_NAME[name]}:{name}")

    def __dir__():
        return [*globals(), *__all__]
