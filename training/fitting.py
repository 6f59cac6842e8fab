"""Fit a logistic regression, calibrate it on held-out folds, and save it."""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, log_loss, precision_recall_curve
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict

from memlens.models.judges import linear, passages

sys.path.append(str(Path(__file__).parent.parent / "benchmarks"))
from harness import report

DATA = Path(__file__).parent / "data"


def vocabulary_of(texts: Sequence[str], min_count: int) -> dict[str, int]:
    counts = Counter(term for text in texts for term in passages.terms(text))
    return {term: number for number, term in enumerate(sorted(term for term in counts if counts[term] >= min_count))}


def fit(
    name: str, features: Any, labels: Sequence[str], groups: Sequence[str], strength: float, balanced: bool = False
) -> dict[str, Any]:
    """Folds keep a group whole, so the calibration reflects writing that the model has not seen."""
    model = LogisticRegression(C=strength, max_iter=3000, tol=3e-4, class_weight="balanced" if balanced else None)
    held_out = cross_val_predict(
        model,
        features,
        np.array(labels),
        groups=groups,
        cv=GroupKFold(8 if len(labels) < 2500 else 4 if len(labels) < 10_000 else 2),
        method="decision_function",
    )
    model.fit(features, labels)
    coefficients, intercepts = model.coef_, model.intercept_
    if held_out.ndim == 1:
        platt = LogisticRegression(C=100).fit(held_out[:, None], labels)
        scale, shift = platt.coef_[0, 0], platt.intercept_[0]
        predicted = platt.predict(held_out[:, None])
        coefficients, intercepts = (
            np.vstack([0 * coefficients, scale * coefficients]),
            np.array([0, scale * intercepts[0] + shift]),
        )
    else:
        scale = minimize_scalar(lambda s: log_loss(labels, linear.softmax(s * held_out)), bounds=(0.1, 5)).x
        predicted = model.classes_[held_out.argmax(axis=1)]
        coefficients, intercepts = scale * coefficients, scale * intercepts
    report(
        name,
        rows=len(labels),
        scale=float(scale),
        cross_validated_macro_f1=f1_score(labels, predicted, average="macro"),
    )
    return _stored(model.classes_.tolist(), coefficients, intercepts)


def fit_against(negatives: Any, name: str, features: Any, labels: Sequence[bool]) -> dict[str, Any]:
    """With more negatives that nobody labelled. They count for a quarter each, and for nothing in the calibration."""

    def fitted(rows: np.ndarray) -> LogisticRegression:
        truth = [labels[row] for row in rows] + [False] * negatives.shape[0]
        weights = [1] * len(rows) + [0.25] * negatives.shape[0]
        return LogisticRegression(C=4, max_iter=3000, tol=3e-4).fit(
            sparse.vstack([features[rows], negatives]), truth, weights
        )

    held_out = np.zeros((len(labels), 1))
    for rows, others in KFold(4).split(held_out):
        held_out[others, 0] = fitted(rows).decision_function(features[others])
    model, platt = fitted(np.arange(len(labels))), LogisticRegression(C=100).fit(held_out, labels)
    scale, shift = platt.coef_[0, 0], platt.intercept_[0]
    report(
        name, rows=len(labels), scale=scale, shift=shift, cross_validated_f1=f1_score(labels, platt.predict(held_out))
    )
    coefficients = np.vstack([0 * model.coef_, scale * model.coef_])
    return _stored(["no", "yes"], coefficients, np.array([0, scale * model.intercept_[0] + shift]))


def fit_for_precision(name: str, features: Any, labels: Sequence[bool], groups: Sequence[str]) -> dict[str, Any]:
    """Shift the model so that a chance of one half is where 4 in 5 of its held-out alarms are right."""
    model = LogisticRegression(C=2, max_iter=3000, tol=3e-4)
    held_out = cross_val_predict(
        model, features, np.array(labels), groups=groups, cv=GroupKFold(5), method="decision_function"
    )
    precision, recall, thresholds = precision_recall_curve(labels, held_out)
    chosen = int(np.argmax(precision[:-1] >= 0.8))
    report(name, rows=len(labels), threshold=thresholds[chosen], cross_validated_recall=recall[chosen])
    model.fit(features, labels)
    coefficients = np.vstack([0 * model.coef_, model.coef_])
    return _stored(["no", "yes"], coefficients, np.array([0, model.intercept_[0] - thresholds[chosen]]))


def _stored(classes: list[str], coefficients: np.ndarray, intercepts: np.ndarray) -> dict[str, Any]:
    return {
        "classes": classes,
        "coefficients": [[round(value, 3) or 0 for value in row] for row in coefficients.tolist()],
        "intercepts": intercepts.round(3).tolist(),
    }


def save(name: str, **content: Any) -> None:
    text = json.dumps(content, separators=(",", ":"), ensure_ascii=False)
    (linear.WEIGHTS / f"{name}.json").write_text(text + "\n", encoding="utf-8")


def yes(is_so: object) -> str:
    return "yes" if is_so else "no"
