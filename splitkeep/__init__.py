"""A lock file for data splits."""

from pkgutil import extend_path

import lazy_loader

import splitkeep._base.forks  # noqa: F401 (it must see every fork, also one before the first call)

# Python started in the checkout finds this folder first, and only the installed one has `adapters`.
__path__ = extend_path(__path__, __name__)
__version__ = "0.2.0"

# `__init__.pyi` lists the public names. Each is imported on first use, as Polars is slow to load.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
