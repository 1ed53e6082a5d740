# The compiled module. Its types are those of the C++ headers; see bindings/.
from typing import Any

def __getattr__(name: str) -> Any: ...
