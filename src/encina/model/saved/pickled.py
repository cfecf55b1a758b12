"""A tree that version 0.1.0 pickled, read as the format-1 document that it stands for."""

import sys
from types import ModuleType
from typing import Any

from encina.model import saved
from encina.model.diagnostics import Why
from encina.model.model import Model, plain_threshold
from encina.model.saved.migration import renamed
from encina.model.saved.plain import to_plain
from encina.model.schema import DType
from encina.model.splits import Form

_FEATURE = "name kind categories spellings loose low high blanks cuts notation upper"
_RECORDS = {
    "evidence": "Group Scored Sweep SetAside Score DepthCurve Evidence Method",
    "schema": "Condition Target",
    "questions": "Question",
    "nodes": "",
}
_SUMS = ("rows", "weight", "cost", "mean", "gain", "merit", "choices")


class _Record(dict[str, Any]):
    """Any of its dataclasses, or its one named tuple, which comes as `fields`."""

    def __new__(cls, *fields: Any) -> _Record:
        record = super().__new__(cls)
        record.update(zip(_FEATURE.split(), fields, strict=False))
        return record

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.update(state)


class _Model:
    def __setstate__(self, state: dict[str, Any]) -> None:
        data = {key: state[key] for key in ("target", "method", "features", "evidence")}
        data["nodes"] = [_node(state, at) for at in range(len(state["nodes"]))]
        vars(self).update(vars(saved.of_format_1(_spelt(data))))
        self.__class__ = Model  # type: ignore[assignment]


def _spelt(data: dict[str, Any]) -> Any:
    # `to_plain` spells a question's form only under the key that it has now.
    return to_plain(renamed(to_plain(data)))


def stand_ins() -> type:
    """Provide the modules that such a pickle goes on to name, and return its `Model`."""
    for name, records in _RECORDS.items():
        module = sys.modules[f"encina.{name}"] = ModuleType(f"encina.{name}")
        classes = dict.fromkeys(records.split(), _Record)
        vars(module).update(classes, Feature=_Record, Kind=DType, Why=Why, Form=Form)
    return _Model


def _node(state: dict[str, Any], at: int) -> dict[str, Any]:
    record = state["nodes"][at]
    node = {key: record[key] for key in _SUMS}
    node["counts"], node["estimates"] = state["counts"][at], state["estimates"][at]
    if record["branches"]:
        node["children"] = [record["first_child"] + branch for branch in range(record["branches"])]
        node["question"] = _question(record, state["features"][record["column"]], state["members"])
    return node


def _question(record: Any, feature: dict[str, Any], members: Any) -> dict[str, Any]:
    codes = members[record["first_member"] :][: record["member_count"]]
    question = {key: record[key] for key in ("form", "blank_branch", "other_branch")} | {
        "column": feature["name"],
        "kind": feature["kind"],
        "categories": [feature["categories"][code] for code in codes],
        "blanks_seen": bool(record["blanks_seen"]),
    }
    if record["form"] == Form.AT_LEAST:
        threshold = plain_threshold(float(record["threshold"]), feature["kind"])
        question["threshold"] = (
            feature["cuts"][int(threshold) - 1] if feature["cuts"] else threshold
        )
    return question
