"""Puts confidence and citations into words for the pages."""

from gdask.light_table.wording import day
from gdask.web.live_join import LiveJoin
from gdask.web.models import RunName

LIKELY = 0.75
# Each holds from its probability upward.
CONFIDENCE = ((0.95, "very likely"), (LIKELY, "likely"), (0.25, "possible"), (0.05, "unlikely"))


def confidence(probability: float | None) -> str:
    """A probability as a phrase, such as "very likely"."""
    if probability is None:
        return "not ranked"
    return next((words for least, words in CONFIDENCE if probability >= least), "very unlikely")


def citation(title: str, run: RunName) -> str:
    """A sentence that cites a query's candidates."""
    return f"Join candidates for {title}, ranked by {_source(run)}."


def join_citation(join: LiveJoin, shelfmarks: str, grounds: list[str], run: RunName) -> str:
    """A sentence that cites a join, and says on whose word. It credits gdask only with what it proposed."""
    named = f"{join.title} ({shelfmarks})" if join.title else shelfmarks
    why = f" ({'; '.join(grounds)})" if grounds else ""
    if join.review in ("disputed", "partly rejected", "rejected"):
        origin = f"a join proposed by {_source(run)}" if join.is_proposed else "a known join"
        kind = (
            f"{origin}, and since {join.review} on review"
            if join.is_proposed or join.stated
            else f"a {join.review} join"
        )
        cited = f"{named}: {kind}{why}."
    elif join.is_whole(join.parts):
        kind = "known" if join.is_whole(join.linked(join.known, ())) and join.known else "confirmed"
        cited = f"{named}: a {kind} join{why}" + f", proposed by {_source(run)}" * join.is_proposed + "."
    else:
        kind = (
            "a partly confirmed" if join.confirming else "a partly known" if join.known else "an unconfirmed"
        )
        rest = ", the rest of it unconfirmed," * bool(join.confirming or join.known)
        cited = (
            f"{named}: {kind} join{why}"
            + (f"{rest} proposed by {_source(run)}" if join.is_proposed else rest[:-1])
            + "."
        )
    return cited if join.is_proposed else f"{cited} Join {join.id}, in run {run.id} of {day(run.date)}."


def _source(run: RunName) -> str:
    return f"gdask {run.version}, run {run.id} of {day(run.date)}"
