"""Linear SVMs and their stacking (Wolf et al., section 3.6). A linear function is weights, then a bias."""

import numpy as np

STACKING_C = 1.0
MIN_SLOPE = 1e-3


def linear_svm(features: np.ndarray, joined: np.ndarray, weights: np.ndarray, c: float) -> np.ndarray:
    """Fit a linear SVM.

    It uses the squared hinge, whose solver needs no random numbers: liblinear's are not thread-safe.
    """
    from sklearn.svm import LinearSVC  # Scoring does not need it, and it takes a second to import.

    # liblinear penalises the bias too, which matters little about the mean.
    mean = features.mean(axis=0, dtype=np.float64)
    svm = LinearSVC(C=c, dual=False).fit(features - mean, joined, weights)
    return np.append(svm.coef_[0], svm.intercept_[0] - svm.coef_[0] @ mean)


def applied(linear: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Apply a linear function to the last axis of `features`."""
    return features @ linear[:-1] + linear[-1]


def fit_stack(similarities: np.ndarray, joined: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Fit an SVM to each column and one to their outputs, and return them as one linear function."""
    # Some similarities run to thousands and some to thousandths, and C must mean the same for all.
    spreads = np.maximum(similarities.std(axis=0), 1e-12)
    singles = [
        linear_svm(column[:, None], joined, weights, STACKING_C) for column in (similarities / spreads).T
    ]
    slopes, biases = np.transpose(singles)
    slopes = slopes / spreads
    if len(singles) == 1:
        return np.append(slopes, biases)
    top = linear_svm(similarities * slopes + biases, joined, weights, STACKING_C)
    return np.append(top[:-1] * slopes, applied(top, biases))


def fit_evidence(scores: np.ndarray, joined: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Fit the slope and intercept from score to log-likelihood ratio: logistic log-odds, less the prior."""
    from sklearn.linear_model import LogisticRegression

    logistic = LogisticRegression().fit(scores[:, None], joined, weights)
    prior = np.log(weights[joined].sum() / weights[~joined].sum())
    return np.array([max(logistic.coef_[0, 0], MIN_SLOPE), logistic.intercept_[0] - prior])
