import math

import pytest
from schoolwork import entropy, usual_sheet

from encina.lesson import answers, lookup
from encina.lesson.measures import ENTROPY
from encina.lesson.sample import Group


def thousandths(answer):
    return sorted(float(text) for text in answer.verdicts if len(text.partition(".")[2]) == 3)


def test_the_gain_carried_from_rounded_entropies_is_accepted_and_no_other():
    attendance = usual_sheet().first[0]
    assert (answers.after(attendance).text, answers.gain(attendance).text) == ("0.846", "0.125")
    assert thousandths(answers.after(attendance)) == [0.846, 0.847]
    assert thousandths(answers.gain(attendance)) == [0.124, 0.125]
    assert answers.by_the_table(attendance) == ("0.847", "0.124")


def test_a_gain_that_rounding_leaves_alone_needs_no_note():
    assert answers.by_the_table(usual_sheet().first[1]) is None


def test_an_entropy_may_be_added_up_from_rounded_parts():
    # 0.528 + 0.528 + 0.528, where the unrounded parts give 1.585.
    answer = answers.mixture(Group("", (1, 1, 1)))
    assert answer.text == "1.585"
    assert thousandths(answer) == [1.584, 1.585]


def test_half_a_percent_may_go_either_way():
    answer = answers.percentage(99, 120)
    assert answer.text == "83"
    assert set(answer.verdicts) == {"82", "83", "82.5", "82.50", "82.500"}


def test_a_pupil_who_rounds_each_logarithm_is_right():
    def by_logarithms(group):
        shares = [count / group.rows for count in group.counts if count]
        return round(sum(-share * round(math.log2(share), 3) for share in shares), 3)

    part = usual_sheet().thresholds
    for working in [*part.workings, part.rival]:
        before = by_logarithms(working.before)
        after = round(sum(g.rows * by_logarithms(g) for g in working.groups) / 365, 3)
        assert f"{before:.3f}" in answers.mixture(working.before).verdicts
        assert f"{after:.3f}" in answers.after(working).verdicts
        assert f"{before - after:.3f}" in answers.gain(working).verdicts


def test_a_number_is_judged_by_the_decimals_typed():
    verdicts = answers.gain(usual_sheet().first[0]).verdicts
    assert [verdicts.get(text) for text in ("0.12", "0.120", "0.1")] == ["right", None, "short"]
    assert answers.share(6, 10).verdicts["0.6"] == "right"


def entries(blocks):
    return {
        (size, count): value
        for block in blocks
        for size, row in block.rows.items()
        for count, value in zip(block.counts, row, strict=False)
    }


def test_the_look_up_table_holds_every_group_of_two_labels():
    sizes = [*range(2, 11), 27]
    assert entries(lookup.blocks([27], 2, ENTROPY)) == pytest.approx(
        {
            (size, rarer): entropy("a" * rarer + "b" * (size - rarer))
            for size in sizes
            for rarer in range(1, size // 2 + 1)
        }
    )


def test_with_three_labels_the_look_up_entries_add_up_to_the_entropy():
    table = entries(lookup.blocks([20], 3, ENTROPY))
    assert table[20, 13] + table[20, 5] + table[20, 2] == pytest.approx(
        entropy("a" * 13 + "b" * 5 + "cc")
    )
