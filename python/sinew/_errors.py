"""What Sinew raises. Each message is the one that the command gives."""


class Error(Exception):
    """Any of the others."""


class InputError(Error, ValueError):
    """A rig, a file or an argument cannot be used."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class DivergedError(Error, ArithmeticError):
    """A step gave no finite result, and was not taken."""


class GraphicsError(Error, RuntimeError):
    """There is nothing to draw with, or the GPU has failed."""
