"""afterwit: a reflection engine for AI agents. This is all of the public API.

Every hook of a host imports this file, so it imports nothing until a name is used, not even `typing`.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from afterwit.errors import AfterwitError as AfterwitError
    from afterwit.library.conversation import Conversation as Conversation
    from afterwit.library.listening import Receipt as Receipt
    from afterwit.library.reflector import Reflector as Reflector
    from afterwit.models import ModelError as ModelError
    from afterwit.models import ScriptedModel as ScriptedModel
    from afterwit.rating.api import Criterion as Criterion
    from afterwit.rating.api import InvalidOutputError as InvalidOutputError
    from afterwit.rating.api import Refined as Refined
    from afterwit.rating.api import RefineError as RefineError
    from afterwit.rating.api import arefine as arefine
    from afterwit.rating.api import refine as refine
    from afterwit.review.tools import Tool as Tool
    from afterwit.store.events import Event as Event
    from afterwit.store.runs import Run as Run

_HOMES = {
    "AfterwitError": "errors",
    "Conversation": "library.conversation",
    "Criterion": "rating.api",
    "Event": "store.events",
    "InvalidOutputError": "rating.api",
    "ModelError": "models",
    "Receipt": "library.listening",
    "RefineError": "rating.api",
    "Refined": "rating.api",
    "Reflector": "library.reflector",
    "Run": "store.runs",
    "ScriptedModel": "models",
    "Tool": "review.tools",
    "arefine": "rating.api",
    "refine": "rating.api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'afterwit' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"afterwit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
