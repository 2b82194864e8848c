"""Puts confidence and citations into words for the pages."""

from gdask.light_table.wording import day
from gdask.web.models import Review, RunName, Standing

LIKELY = 0.75
# Each holds from its probability upward.
CONFIDENCE = ((0.95, "very likely"), (LIKELY, "likely"), (0.25, "possible"), (0.05, "unlikely"))
STANDINGS = {
    "known": "a known join, shown by",
    "partly known": "a partly known join, the rest of it unconfirmed, proposed by",
    "proposed": "an unconfirmed join proposed by",
}


def confidence(probability: float | None) -> str:
    """A probability as a phrase, such as "very likely"."""
    if probability is None:
        return "not ranked"
    return next((words for least, words in CONFIDENCE if probability >= least), "very unlikely")


def citation(title: str, run: RunName, standing: Standing | None = None, review: Review = "") -> str:
    """A sentence that cites a join, or without a `standing`, a query's candidates."""
    source = f"gdask {run.version}, run {run.id} of {day(run.date)}"
    if review and standing != "known":
        return f"{title}: a join proposed by {source}, and since {review} on review."
    if standing:
        return f"{title}: {STANDINGS[standing]} {source}."
    return f"Join candidates for {title}, ranked by {source}."
