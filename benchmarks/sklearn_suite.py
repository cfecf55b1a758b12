"""Run the installed scikit-learn's own tree, export, Bagging and AdaBoost tests on Encina.

    python benchmarks/sklearn_suite.py [--log FILE] [pytest options, such as -k poisson]

`DecisionTreeClassifier` and `DecisionTreeRegressor` are swapped for Encina's estimators, with
`prune=False` and scikit-learn's defaults. A case counts if it makes or fits one of them, so those
about `ExtraTree`, forests or Cython internals do not. --log writes each case's error as JSON.
"""

import argparse
import inspect
import json
import os
import re
import tempfile
from collections import Counter
from pathlib import Path

# Worker processes would not see the swap. This must be set before joblib is imported.
os.environ["JOBLIB_MULTIPROCESSING"] = "0"
os.environ["MPLBACKEND"] = "Agg"

import pytest
import sklearn.ensemble
import sklearn.tree

import encina

FILES = (
    "tree/tests/test_tree.py",
    "tree/tests/test_export.py",
    "tree/tests/test_monotonic_tree.py",
    "ensemble/tests/test_bagging.py",
    "ensemble/tests/test_weight_boosting.py",
)
FIXTURES = "from sklearn.conftest import global_dtype, pyplot, pytest_generate_tests\n"


class Tally:
    """A pytest plugin. `errors` has each case that used Encina: None if it passed."""

    def __init__(self):
        self.errors, self.used = {}, False

    def pytest_collection_modifyitems(self, items):
        def described(item):
            return item.name + repr(item.callspec.params if hasattr(item, "callspec") else "")

        items[:] = [one for one in items if not re.search("ExtraTree|RandomForest", described(one))]

    def pytest_runtest_setup(self):
        self.used = False

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item, call):
        report = yield
        if call.when == "call" and self.used and not report.skipped:
            error = None if report.passed else call.excinfo.exconly()
            self.errors[f"{item.path.name}::{item.name}"] = error
        return report


TALLY = Tally()


def standing_in(theirs, ours):
    """Our class, under their name and with their signature."""
    signature = inspect.signature(theirs.__init__)
    known = inspect.signature(ours.__init__).parameters
    defaults = {name: one.default for name, one in list(signature.parameters.items())[1:]}

    def __init__(self, **given):
        TALLY.used = True
        signature.bind(self, **given)
        ours.__init__(self, prune=False, n_jobs=1)
        vars(self).update(defaults | given)

    def fit(self, X, y, sample_weight=None, **more):
        TALLY.used = True
        for name in defaults.keys() - known.keys():
            # A parameter that Encina lacks must not be ignored in silence.
            assert repr(getattr(self, name)) == repr(defaults[name]), f"No parameter {name}"
        return ours.fit(self, X, y, sample_weight, **more)

    __init__.__signature__ = signature
    members = {"__init__": __init__, "fit": fit, "__module__": __name__}
    return type(theirs.__name__, (ours,), members)


# Pickle finds them here by name.
DecisionTreeClassifier = standing_in(sklearn.tree.DecisionTreeClassifier, encina.TreeClassifier)
DecisionTreeRegressor = standing_in(sklearn.tree.DecisionTreeRegressor, encina.TreeRegressor)


def run(options):
    for module in (sklearn.tree, sklearn.ensemble._bagging, sklearn.ensemble._weight_boosting):
        module.DecisionTreeClassifier = DecisionTreeClassifier
        module.DecisionTreeRegressor = DecisionTreeRegressor
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "conftest.py").write_text(FIXTURES)
        for name in FILES:
            source = Path(sklearn.__file__).parent / name
            # Some cases loop over a list of every kind of tree.
            text = re.sub(r'(?m)^    "ExtraTree\w+"(: \w+)?,$', "", source.read_text())
            Path(folder, source.name).write_text(text)
        quiet = ["-q", "--tb=no", "-rN", "--no-header", "-p", "no:cacheprovider", "-W", "ignore"]
        status = pytest.main([folder, "--rootdir", folder, *quiet, *options], plugins=[TALLY])
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        raise SystemExit(f"pytest stopped: {status!r}")
    return TALLY.errors


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    parser.add_argument("--log", type=Path)
    arguments, options = parser.parse_known_args()
    errors = run(options)
    if arguments.log:
        arguments.log.write_text(json.dumps(errors, indent=1))
    failed = {case: error for case, error in errors.items() if error}
    firsts = {case.split("[")[0]: error for case, error in reversed(failed.items())}
    for test, count in Counter(case.split("[")[0] for case in failed).items():
        print(f"{count:4}  {test}  {firsts[test].splitlines()[0][:100]}")
    passed = len(errors) - len(failed)
    print(f"{passed} of {len(errors)} cases pass on scikit-learn {sklearn.__version__}")


if __name__ == "__main__":
    main()
