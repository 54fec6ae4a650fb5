"""Driftboard tells real cloud policy drift from noise. Its Python modules are internal."""

import os
import sys

# A wheel keeps `apps` and `static` in _bundled, so that it installs no such top-level names.
_package = __path__[0]
_bundled = f"{_package}{os.sep}_bundled"
if os.access(_bundled, os.F_OK):
    sys.path.insert(0, _bundled)
