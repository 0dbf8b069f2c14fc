"""Pieces of Markdown for the generated pages."""

from collections.abc import Iterable


def names(values: Iterable[object]) -> str:
    return ", ".join(f"`{value}`" for value in values)


def page(title: str, *paragraphs: str) -> str:
    return "\n\n".join([f"# {title}", *filter(None, paragraphs)]) + "\n"
