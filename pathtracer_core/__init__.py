"""Per-sample pathway analysis: PathTracer, Pathifier, AES-PCA, SuperPCA, ssGSEA, GSVA and z-scores.

The public names are listed in `__init__.pyi`. Each is imported on first use, so that the command starts at once.
"""

import lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
