"""Simulated gradebooks, saved as a Spanish school would: semicolons, decimal commas and NP."""

from random import Random

HEADINGS = ("Alumno", "Sexo", "Aula", "Faltas", "1ª Ev", "2ª Ev", "Final")


def gradebook(rows, seed, *, filled=True):
    """Until it is `filled`, the second term and the final mark are blank."""
    random, lines = Random(seed), [HEADINGS]
    for row in range(rows):
        level, absences = random.gauss(6, 1.7), random.randrange(15)
        room = random.choice(["norte", "sur", "este", "oeste"])
        final = level - absences / 8 - (room == "sur") + random.gauss(0.6, 0.4)
        marks = (level + random.gauss(0, 0.7), final + random.gauss(0, 0.4), final)
        first, *later = (f"{min(max(mark, 0), 10):.1f}".replace(".", ",") for mark in marks)
        if row % 25 == 24:
            later[1] = "NP"
        name = "".join(random.choices("abcdefghij", k=8)).title()
        sex = random.choice("HM")
        lines.append((name, sex, room, str(absences), first, *(later if filled else ["", ""])))
    return "\n".join(map(";".join, lines)).encode()
