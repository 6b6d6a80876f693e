"""Two exceptions that the extension raises, and that never leave the package."""


class NestedObjects(Exception):
    """The rows are lists or dicts, which must be flattened first."""


class LongBatch(Exception):
    """Ctrl-C would wait too long for one batch, so the call must run on another thread."""
