"""Probabilities and dates in words, for captions and for the workbench's pages."""

from datetime import datetime


def percentage(probability: float) -> str:
    """A probability as a percentage: never 0% or 100%, and rounded down to agree with its words."""
    return (
        ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{int(probability * 100 + 1e-6)}%"
    )


def day(date: str) -> str:
    """An ISO date as "5 January 2026"."""
    moment = datetime.fromisoformat(date)
    return f"{moment.day} {moment:%B %Y}"
