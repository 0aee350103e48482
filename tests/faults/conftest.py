from compat.conftest import site

__all__ = ["site"]
