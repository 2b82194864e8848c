"""What is known of a pair's chances, as one structured value, so that its three numbers travel together."""

import numpy as np

from gdask.matching.calibration import Calibration, logistic

SCORE_DIGITS, PROBABILITY_DIGITS = 4, 6
# The log-odds are those of one manuscript, and of one scribe.
SCORED = np.dtype([("score", np.float32), ("log_odds", np.float32), ("scribe_odds", np.float32)])
UNSCORED = np.array((np.nan, np.nan, np.nan), SCORED)
NO_SCORED = np.zeros(0, SCORED)


def scored_pairs(scores: np.ndarray, calibration: Calibration, scribe_odds: np.ndarray | None) -> np.ndarray:
    """An array of SCORED. Without `scribe_odds`, as in format 1, one hand means one manuscript."""
    scored = np.empty(scores.shape, SCORED)
    scored["score"], scored["log_odds"] = scores, calibration.log_odds(scores)
    # One manuscript implies one scribe, in the last bit too.
    scored["scribe_odds"] = (
        scored["log_odds"] if scribe_odds is None else np.maximum(scribe_odds, scored["log_odds"])
    )
    return scored


def scored_columns(scored: np.ndarray) -> dict[str, np.ndarray]:
    """The `score`, `probability` and `same_scribe` columns, rounded as they are exported."""
    probability, same_scribe = (
        logistic(scored[name]).astype(float).round(PROBABILITY_DIGITS) for name in ("log_odds", "scribe_odds")
    )
    score = scored["score"].astype(float).round(SCORE_DIGITS)
    return {"score": score, "probability": probability, "same_scribe": same_scribe}
