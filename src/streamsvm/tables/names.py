"""How the names of columns are compared. The command line imports this before NumPy."""

import unicodedata


def folded(name: str) -> str:
    """Return a name in the form in which names are compared."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
