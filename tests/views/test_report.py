import re
import shlex
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pictured
import pytest
from pictured import grown, pupils, textbook, tutors_tree
from terminal import output, refusal, write_csv

import encina
from encina.model.diagnostics import DepthCurve, Diagnostics
from encina.model.schema import DType
from encina.model.statistics import Metrics, Sweep
from encina.options import Options
from encina.runtime.language import speaking
from encina.sources import InMemory
from encina.table import read
from encina.views.html.report import ranking_fragment, ranking_page, tree_page
from encina.views.summaries.comparison import threshold_sections
from encina.views.summaries.evidence import evidence_sections
from encina.views.summaries.listings import rule_list
from encina.views.summaries.node_summary import node_working
from encina.views.summaries.wording import measure_text
from encina.views.svg.charts import chart_svg


def words(html, section=None):
    if section:
        html = re.search(f'<section id="{section}".*?</section>', html, re.DOTALL)[0]
    html = re.sub(r"<(script|style).*?</\1>", "", html, flags=re.DOTALL)
    return " ".join(unescape(re.sub("<[^>]*>", " ", html)).split())


def sections(html):
    return re.findall(r'<section id="(\w+)"', html)


def with_evidence(model, **changes):
    return replace(model, diagnostics=replace(model.diagnostics, **changes))


def test_the_summary_holds_what_a_tutor_needs():
    score = Metrics(300, "folds", 0.8, 0.9, 0.6, True, 0, 0.85, ((170, 10), (35, 85)), 0.7, 0.9)
    summary = words(tree_page(with_evidence(tutors_tree(), unseen=score)), "summary")
    assert "Which rows have final < 10?" in summary
    assert "This tree 85% Baseline 60%" in summary
    assert "It missed 35 of 120 such rows. It gave 10 false alarms." in summary
    assert "name (nearly every row has a different value)" in summary
    assert "groups, not causes" in summary


def test_the_evidence_follows_the_summary():
    assert sections(tree_page(tutors_tree())) == [
        *("summary", "gains", "stability", "importances", "thresholds"),
        *("depth", "sizes", "confusion", "outline", "rules"),
    ]


def test_no_individual_appears():
    ranked = InMemory(read(pupils())).rank(Options(target="final<10"))
    assert "Pupil-" not in tree_page(tutors_tree()) + ranking_page(ranked)


def test_the_confusion_table_is_in_the_order_of_the_classes():
    score = replace(tutors_tree().diagnostics.unseen, confusion=((170, 10), (35, 85)))
    table = words(tree_page(with_evidence(tutors_tree(), unseen=score)), "confusion")
    assert table.endswith("final >= 10 170 10 final < 10 35 85")


def test_rules_cover_every_row_from_the_riskiest_down():
    rules = [answer for _conditions, answer in rule_list(tutors_tree()).rules]
    chances = [float(rule.percent.strip("<>%")) for rule in rules]
    assert chances == sorted(chances, reverse=True)
    assert sum(int(rule.support.split()[-1]) for rule in rules) == 300


def test_a_numeric_target_is_scored_by_its_error():
    page = tree_page(pictured.numeric_tree())
    assert "RMSE" in words(page, "summary")
    assert "R²" in words(page, "depth")
    assert "confusion" not in sections(page)


def test_a_tree_without_evidence_says_so_and_still_shows_its_arithmetic():
    page = tree_page(replace(tutors_tree(), diagnostics=Diagnostics()))
    assert sections(page) == ["summary", "importances", "outline", "rules"]
    assert "not tested on unseen rows" in words(page, "summary")
    assert "Entropy after" in words(page, "outline")


@pytest.mark.parametrize(
    "options",
    [
        {"criterion": "entropy"},
        {"criterion": "gini"},
        {"criterion": "gain_ratio"},
        {"target": "final"},
    ],
)
def test_arithmetic_from_the_counts_alone_equals_the_learners(options):
    model = grown(pupils(), **{"target": "final<10", **options})
    bare = replace(model, diagnostics=Diagnostics())
    assert len(model.diagnostics.competitors) > 1
    for node, listed in model.diagnostics.competitors.items():
        (own,) = (scored for scored in listed if scored.split == model.split(node))
        assert (
            node_working(bare, node)
            .arithmetic[-1]
            .endswith(measure_text(own.score, model.method.criterion))
        )


def test_weights_and_costs_are_told_and_weights_enter_the_arithmetic():
    columns = {"x": [1, 1, 9, 9], "w": [3, 3, 1, 1], "y": list("aabb")}
    page = tree_page(textbook(columns, weight="w", flag="b", miss_cost=5, assess=True))
    assert "weighted by w" in words(page, "summary")
    assert "5 false alarms" in words(page, "summary")
    assert "Gain = 0.811 − 0.000 = 0.811" in words(page, "outline")


def test_looking_ahead_bins_and_simulation_are_told():
    model = with_evidence(tutors_tree(), looked_ahead=(0,), binned=("first",), simulated=True)
    page = tree_page(model)
    for told in ("Looking ahead", "quantile bins", "Simulated data"):
        assert told in words(page, "summary")
    assert "Looking ahead" in words(page, "gains")


@pytest.mark.parametrize("columns", [{"x": [1], "y": ["a"]}, {"x": range(40), "y": [2.5] * 40}])
def test_one_leaf_makes_a_page(columns):
    task = "classification" if len(columns["y"]) == 1 else "regression"
    page = words(
        tree_page(grown({name: list(values) for name, values in columns.items()}, task=task))
    )
    assert "asks nothing" in page
    assert not re.search(r"\bnan\b", page)


def test_a_tree_thousands_deep_makes_a_light_page():
    page = tree_page(pictured.chain_tree())
    assert re.search("5000 leaves.* the 128 largest", words(page, "rules"))
    assert len(page.encode()) < 1_000_000


@pytest.mark.parametrize("classes", [2, 26])
def test_a_hundred_leaves_stay_under_a_megabyte(classes):
    random = np.random.default_rng(0)
    columns = {f"a fairly long name {name}": random.normal(size=3000) for name in "abcdef"}
    columns["y"] = [f"class {code}" for code in random.integers(0, classes, 3000)]
    model = textbook(columns, max_leaf_nodes=100, assess=True)
    with speaking("es"):
        page = tree_page(model)
    assert page.count('class="leaf"') == 100
    assert len(page.encode()) < 1_000_000


def test_the_report_in_spanish():
    with speaking("es"):
        page = tree_page(tutors_tree())
    assert '<html lang="es">' in page
    assert "¿Qué filas tienen final < 10?" in words(page)
    assert not re.search(r"\d\.\d|\b(the|rows|of)\b", words(page))


def test_a_ranking_shows_the_lessons_gains():
    ranked = InMemory(read("example:lesson")).rank(Options())
    page = ranking_page(ranked)
    for shown in (words(page, "ranking"), words(ranking_fragment(ranked))):
        assert re.search(r"★ prácticas.* 0\.610 .*asistencia.* 0\.125", shown)
    assert "0.971 − 0.846 = 0.125" in words(page, "working")


def test_a_notebook_fragment_styles_only_itself():
    fragment = ranking_fragment(InMemory(read("example:bikes")).rank(Options()))
    style = re.sub(r"/\*.*?\*/", "", re.search("<style>(.*)</style>", fragment, re.DOTALL)[1])
    selectors = [part for rule in re.findall(r"([^{}]+)\{", style) for part in rule.split(",")]
    assert selectors
    assert all(".encina-" in selector.split()[0] for selector in selectors)
    assert not re.search(r"<script| id=", fragment)
    assert "simulated" in fragment


def marks(svg, name):
    return ElementTree.fromstring(svg).findall(f".//{{*}}{name}")


def points(line):
    return [tuple(map(float, point.split(","))) for point in line.get("points").split()]


def test_the_depth_chart_marks_the_chosen_depth():
    model = pictured.awkward_tree()
    curve = DepthCurve((0.5, 0.7, 0.8, 0.9, 1.0), (0.5, 0.7, 0.8, 0.7, 0.6))
    (chart,) = evidence_sections(with_evidence(model, depth_curve=curve))[-1].charts
    seen, unseen, chosen = map(points, marks(chart_svg(chart), "polyline"))
    assert model.depth == 2
    assert chosen[0][0] == min(unseen, key=lambda point: point[1])[0]
    assert seen[-1][1] < unseen[-1][1]


@pytest.mark.parametrize(
    ("dtype", "thresholds"),
    [
        (DType.NUMBER, (1, 2, 3)),
        (DType.NUMBER, (-1.7e308, 0.0, 1.7e308)),
        (DType.NUMBER, (1e-9, 2e-9, 3e-9)),
        (DType.NUMBER, (2**60, 2**60 + 2, 2**60 + 4)),
        (DType.NUMBER, (1.0, 1.0 + 2**-52, 1.0 + 2**-51)),
        (DType.DATE, (20000, 20100, 20200)),
    ],
)
def test_a_sweep_peaks_in_the_middle_at_any_scale(dtype, thresholds):
    sweep = Sweep("x", dtype, thresholds, (0.1, 0.3, 0.2))
    svg = chart_svg(threshold_sections([sweep], tutors_tree().target)[0].charts[0])
    (left, peak, right), chosen = map(points, marks(svg, "polyline"))
    assert 0 < left[0] < peak[0] < right[0] < 400
    assert peak[0] == chosen[0][0] == pytest.approx((left[0] + right[0]) / 2, abs=0.2)
    assert peak[1] < right[1] < left[1]


def test_only_chances_are_said_to_be_made_less_extreme():
    assert "less extreme" in words(tree_page(tutors_tree()), "summary")
    assert "prove little" not in words(tree_page(pictured.numeric_tree()))


def test_labels_head_the_report_and_are_explained():
    summary = words(tree_page(tutors_tree(labels=("fails", "passes"))), "summary")
    assert 'What predicts "fails"?' in summary
    assert '"fails" means final < 10, and "passes" means final >= 10.' in summary


def test_a_weighted_share_is_not_called_a_chance():
    tree = encina.grow(pupils(), "final<4", class_weight="balanced")
    for shown in (str(tree), tree.export("rules"), words(tree.export("html"), "rules")):
        assert "weighted share of final < 4" in shown.lower()
    for form in ("text", "rules", "svg", "html"):
        assert "chance of" not in tree.export(form).lower()


def test_large_figures_have_their_thousands_marked():
    table = {"x": [1, 2, 8, 9], "y": [150_000, 250_000, 1_200_000, 1_300_000]}
    page = words(tree_page(textbook(table, task="regression", max_depth=1)))
    assert "1,250,000 ± 50,000" in page
    assert "275,625,000,000" in page


def test_a_report_is_refused_under_another_kind_of_name(tmp_path):
    assert "x.html" in refusal("grow", "example:lesson", "--report", tmp_path / "x.pdf")
    assert not list(tmp_path.iterdir())


def test_a_suggested_option_can_be_pasted_into_a_shell(tmp_path):
    columns = {"late $ mark, (1)": [1, 9] * 30, "x": [1, 2, 3] * 20, "y": ["a", "b"] * 30}
    command = ("grow", write_csv(tmp_path / "t.csv", columns), "-t", "y")
    fix = re.search(r"leave it out with (.*)\.", output(*command))[1]
    assert "late $ mark, (1) (ignored)" in output(*command, *shlex.split(fix))


@pytest.mark.parametrize(
    "options", [{"criterion": "gini"}, {"criterion": "gain_ratio"}, {"min_samples_leaf": 135}]
)
def test_each_threshold_chart_peaks_where_the_table_says(options):
    table = pupils()
    table["absences"] = np.where(table["first"] % 7 == 0, np.nan, table["absences"])
    ranking = encina.rank(table, "final<6", **options)
    for page, section in (
        (ranking.to_html(), "ranking"),
        (encina.grow(table, "final<6", **options).export("html"), "gains"),
    ):
        peaks = re.findall(r"(\w+ >= \d+) gains most: (\S+)", words(page, "thresholds"))
        assert len(peaks) == 2
        for question, gain in peaks:
            assert re.search(rf"{question}\?[^?]* {gain}\b", words(page, section))
