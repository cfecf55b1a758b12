"""What an analyst would write in place of `encina grow student-mat.csv --target "G3<10"`."""

import sys

import pandas as pd
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.tree import DecisionTreeClassifier, export_text

table = pd.read_csv(sys.argv[1], sep=";")
x, y = pd.get_dummies(table.drop(columns=["G2", "G3"])), table["G3"] < 10
alphas = [0, 0.0001, 0.0003, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05]
tuned = GridSearchCV(DecisionTreeClassifier(criterion="entropy"), {"ccp_alpha": alphas}, cv=5)
print(cross_val_score(tuned, x, y, cv=5).mean())
print(export_text(tuned.fit(x, y).best_estimator_, feature_names=list(x.columns)))
