"""Which columns describe who a person is, rather than what they did.

A column is judged by the words of its heading, in English or Spanish, or by its categories.
"""

import re
import unicodedata
from collections.abc import Sequence

from encina.model.schema import Feature

# Each pattern matches whole words, in lower case and without accents.
_TOPICS = (
    # Sex and sexuality
    r"sex(o|ual\w*)?|gender|genero|(is|es) (fe)?male|(fe)?male|mujer|hombre|lgt?bt?\w*",
    # Origin and language
    r"na[tc]ionalit\w+|nacionalidad\w*|citizen(ship)?(?<!senior citizen)|ciudadania|race|raza"
    r"|racial|ethnic\w*|etni[ac]\w*|i[nm]?migra\w+|migra(nt|tion)\w*|foreign\w*(?! lang)|refug\w+"
    r"|(?<!lengua )(?<!idioma )extranjer\w+|procedencia|gitan\w+|indigen\w+|caste|hispanic"
    r"|(native|birth|home) (country|language)|birth ?place|(country|place) of (birth|origin)"
    r"|(pais|lugar) (de )?(origen|nacimiento)|(lengua|idioma) (matern|familiar)\w*",
    # Beliefs
    r"religion|religious|faith|creed|creencias?|ideolog\w+|political|sindica\w+|union member\w*",
    # Health and special needs
    r"health|salud|disabilit\w+|disabled|discapacid\w+|minusval\w+|illness|disease|enfermedad\w*"
    r"|sick|diagnosis|medical|medication|medicacion|pregnan\w+|embaraz\w+|psych|[dw]alc"
    r"|(ac)?nea?e|special (educational )?needs|necesidades (educativas|especiales|especificas)"
    r"|iep|adhd|tdah|autis\w+|d[iy]slexi\w+|trastornos?|alergias?|allerg\w+"
    r"|(alcohol|drug) (use|consumption)|consumo de (alcohol|drogas)|smok(er|ing)|fumador\w*",
    # Family and partner
    r"marital|married|estado civil|casad[oa]|divorc\w+|partner|pareja|romantic|relationship|spouse"
    r"|conyuge|novi[oa]|family|familia(r|res)?|fam(size|rel|sup)|(mo|fa)ther|madre|padres?|parents?"
    r"|parental|progenitor\w*|guardian|tutor legal|custodia|pstatus|[mf](edu|job)|siblings?"
    r"|hermanos|sibsp|parch|children|hijos|dependents|orphan|huerfan\w+|foster|adopt(ed|ad[oa])",
    # Hardship and criminal record
    r"free (school )?(meals?|lunch)|becas?|becari[oa]|scholarship|poverty|pobreza|homeless"
    r"|socio ?econom\w+|servicios sociales|social services|criminal|antecedentes",
)
_HEADING = re.compile(rf"\b(?:{'|'.join(_TOPICS)})\b")
# Alone, these tell a person's origin or sex. In a longer heading they are usually about things.
_ALONE = re.compile(r"origin|origen|country|pais|nombre|apellido ?s?|(first|last|given|sur) ?name")
# A gradebook's mark for "Religión" or "Tarea: la familia" is a mark.
_MARK = re.compile(r"\b(tarea|cuestionario|examen|nota|assignment|quiz|exam|mark|grade|ev|real)\b")
_CATEGORY = re.compile(
    r"(?:(fe)?male|(wo)?m[ae]n|boy|girl|hombre|mujer|varon|masculino|femenino|chic[oa]|nin[oa]"
    r"|married|divorced|widowed|single|casad[oa]|solter[oa]|divorciad[oa]|viud[oa]"
    r"|catholic|protestant|muslim|jewish|hindu|christian|atheist|catolic[oa]|musulmana?|ate[oa]"
    r"|asian|hispanic|latin[oa]|caucasian|african american|gitan[oa]|pay[oa])\b"
)
_MOST_CATEGORIES = 30


def is_sensitive(name: str, categories: Sequence[str] = ()) -> bool:
    """Whether a column tells of sex, origin, beliefs, health, family, hardship or the like."""
    heading = _words(name)
    if _ALONE.fullmatch(heading) or (_HEADING.search(heading) and not _MARK.search(heading)):
        return True
    if len(categories) > _MOST_CATEGORIES:
        return False
    telling = sum(bool(_CATEGORY.match(_words(category))) for category in categories)
    return telling >= 2 and telling >= len(categories) / 3


def sensitive_names(features: Sequence[Feature]) -> tuple[str, ...]:
    return tuple(one.name for one in features if is_sensitive(one.name, one.categories))


def _words(text: str) -> str:
    """ "PaísDe_origen2" as "pais de origen"."""
    plain = re.sub(r"[\u0300-\u036f]|\.(?=\w\b)", "", unicodedata.normalize("NFKD", text))
    return " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).lower()))
