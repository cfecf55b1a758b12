import pytest

import encina

TABLE = {"c": ["red"] * 5 + ["blue"] * 2 + ["pink"], "y": list("aaaaabbb")}


@pytest.mark.parametrize(
    ("first", "answer", "reason", "footnote"),
    [
        ("c=red", "b", "answers no to the first question", "A new category of c answers no"),
        ("c=blue", "a", "takes the larger branch", "or a new category, takes the larger"),
        (None, "a", "takes the larger branch", "or a new category, takes the larger"),
    ],
)
def test_the_words_say_where_a_new_category_really_goes(first, answer, reason, footnote):
    tree = encina.grow(TABLE, "y", first=first, prune=False)
    assert tree.predict({"c": ["green"]})[0] == answer
    assert reason in tree.explain({"c": ["green"]})[0]
    for form in ("text", "rules", "html"):
        assert footnote in " ".join(tree.export(form).split())
