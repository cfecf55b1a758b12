"""The other tools, set up to do the same work."""

import numpy as np
import polars as pl
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

THREADS = 2
ALPHAS = np.array([0, 0.0001, 0.0003, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05])


def one_hot(frame, blanks=True):
    text = [name for name, kind in frame.schema.items() if kind == pl.String]
    frame = (frame.to_dummies(text) if text else frame).cast(pl.Float64)
    return (frame if blanks else frame.fill_null(strategy="mean")).to_numpy()


class RelativeTree(DecisionTreeRegressor):
    """Takes `ccp_alpha` as a share of the target's variance, so that one grid suits any table."""

    def fit(self, x, y):
        share, self.ccp_alpha = self.ccp_alpha, self.ccp_alpha * np.var(y)
        super().fit(x, y)
        self.ccp_alpha = share
        return self


def tuned_tree(regression):
    """scikit-learn's tree, with nine values of `ccp_alpha` tried on five folds."""
    folds = KFold(5, shuffle=True, random_state=0)
    if regression:
        alphas = np.geomspace(3e-6, 0.03, 9)
        return GridSearchCV(RelativeTree(random_state=0), {"ccp_alpha": alphas}, cv=folds)
    tree = DecisionTreeClassifier(criterion="entropy", random_state=0)
    return GridSearchCV(tree, {"ccp_alpha": ALPHAS}, cv=folds)


def intel_tree(regression):
    """Intel's library has no single tree, so this is a forest of one, on all rows and columns."""
    from sklearnex.ensemble import RandomForestClassifier, RandomForestRegressor

    forest = RandomForestRegressor if regression else RandomForestClassifier
    return forest(1, bootstrap=False, max_features=None, n_jobs=THREADS, random_state=0)


def lightgbm_tree(x, y, depth):
    import lightgbm

    settings = {"objective": "binary", "max_depth": depth, "num_leaves": 2**depth, "verbose": -1}
    settings |= {"min_data_in_leaf": 1, "num_threads": THREADS}
    return lightgbm.train(settings, lightgbm.Dataset(x, y), num_boost_round=1)


def xgboost_tree(x, y, depth):
    import xgboost

    settings = {"objective": "binary:logistic", "tree_method": "hist", "max_depth": depth}
    data = xgboost.QuantileDMatrix(x, y, nthread=THREADS)
    return xgboost.train(settings | {"nthread": THREADS}, data, num_boost_round=1)


def ydf_tree(x, y, depth):
    import ydf

    # YDF counts the root as depth one.
    learner = ydf.CartLearner(
        label="y", max_depth=depth + 1, min_examples=1, validation_ratio=0.0, num_threads=THREADS
    )
    return learner.train({**as_columns(x), "y": y}, verbose=0)


def as_columns(x):
    return {f"x{position}": column for position, column in enumerate(x.T)}
