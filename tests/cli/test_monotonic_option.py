from terminal import output, record, refusal


def test_a_limit_reaches_the_tree_and_the_screen(marks):
    grow = ("grow", marks, "-t", "G3<10", "--monotonic")
    assert record(*grow, "g1=baja")["columns_used"][0] == "G1"
    assert "G1" not in record(*grow, "G1=up")["columns_used"]
    assert "the risk of G3 < 10 never rises with more G1." in output(*grow, "G1=down")


def test_a_mistake_is_told_in_the_terms_of_the_command(marks):
    grow = ("grow", marks, "-t", "G3<10", "--monotonic")
    assert "--monotonic absences=up" in refusal(*grow, "G1")
    assert "--order group=A,B,C" in refusal(*grow, "group=up")
