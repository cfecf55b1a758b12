"""What to call the impurity of each criterion for numbers."""

from typing import NamedTuple

from encina.runtime.language import N_


class ImpurityWords(NamedTuple):
    key: str  # in JSON
    sentence: str
    working: str
    after: str
    fall: str


NUMERIC_WORDS = {
    "variance": ImpurityWords(
        "variance",
        N_("Variance {variance}."),
        N_("mean = {mean};  variance = mean of (value − {mean})² = {variance}"),
        N_("Variance after = {working}"),
        N_("Fall in variance"),
    ),
    "poisson": ImpurityWords(
        "half_deviance",
        N_("Half deviance {variance}."),
        N_("mean = {mean};  half deviance = mean of value × ln(value / {mean}) = {variance}"),
        N_("Half deviance after = {working}"),
        N_("Fall in half deviance"),
    ),
    "absolute_error": ImpurityWords(
        "absolute_error",
        N_("Absolute error {variance}."),
        N_("median = {mean};  absolute error = mean of |value − {mean}| = {variance}"),
        N_("Absolute error after = {working}"),
        N_("Fall in absolute error"),
    ),
}


def words_for(criterion: str) -> ImpurityWords:
    return NUMERIC_WORDS.get(criterion, NUMERIC_WORDS["variance"])
