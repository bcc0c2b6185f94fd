"""The builtin author: it induces a twin from the log, with no model."""

from twin.authors.builtin.author import BuiltinAuthor

__all__ = ["BuiltinAuthor"]
