"""How the parts of loading say where a file is wrong."""


class Damage(Exception):
    """Something that no saved tree holds. Its arguments are the keys that lead to it."""


def require(sound: object, *where: str | int) -> None:
    if not sound:
        raise Damage(*where)
