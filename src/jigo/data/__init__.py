"""Files, frames and mappings to named arrays."""

from jigo.data.declared import Data, Declared, Origin, element_name
from jigo.data.gather import gather, gather_by

__all__ = ["Data", "Declared", "Origin", "element_name", "gather", "gather_by"]
