"""The pupils' pages. Who is asking comes from the cookie alone, never from an address or a form."""

import hashlib
import secrets
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import msgspec
from markupsafe import Markup
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import BaseRoute

from encina import lesson
from encina.app.classroom.contest import Judge
from encina.app.classroom.standing import standing_of
from encina.app.classroom.store import Attempt, Pupil, Stage, Store
from encina.app.classroom.throttling import Allowance
from encina.app.guard import refusal
from encina.app.pages import Call, Detour, get, page, post, redirect, unusable
from encina.app.workbench import Workbench, workbench_routes
from encina.errors import EncinaError
from encina.lesson.blanks import Blank
from encina.model import saved
from encina.runtime.language import _, speaking

LONGEST_NICKNAME = 24
_SCRIPTS = Path(lesson.__file__).parent / "templates"
_MONTH = 30 * 86_400


@dataclass(frozen=True)
class Typed:
    """One blank, as sheet.js sends it."""

    id: Annotated[int, msgspec.Meta(ge=0)]
    text: Annotated[str, msgspec.Meta(max_length=1000)]
    plain: str | None


class PupilPages:
    def __init__(self, store: Store, judge: Judge) -> None:
        self._store, self._judge = store, judge
        # Browsers share a host's cookies among its ports, so each class names its own.
        self._cookie = f"encina-pupil-{_digest(store.state.token)}"
        self._benches: dict[int, Workbench] = {}
        # A whole class may come from one address, and all at once.
        self._guesses, self._all_guesses = Allowance(30, 0.5), Allowance(100, 2)
        self._requests = Allowance(120, 20)

    def routes(self) -> list[BaseRoute]:
        return [
            get("/", self._home),
            post("/", self._join),
            post("/leave", self._leave),
            get("/news", self._news),
            get("/sheet", self._sheet),
            post("/sheet", self._check),
            *(get(f"/{name}", partial(_script, name)) for name in ("sheet.js", "explore.js")),
            *workbench_routes("/contest", self._bench),
        ]

    def _visitor(self, call: Call) -> Pupil | None:
        pupil = self._store.with_secret(call.request.cookies.get(self._cookie, ""))
        if pupil is not None and not self._requests.take(pupil.id):
            raise Detour(refusal(_("Too fast. Wait a moment, and try again."), 429))
        return pupil

    def _pupil(self, call: Call) -> Pupil:
        if (pupil := self._visitor(call)) is None:
            raise Detour(redirect("/"))
        return pupil

    def _home(self, call: Call) -> Response:
        if (pupil := self._visitor(call)) is None:
            return self._door(call)
        stage, judge = self._store.state.stage, self._judge
        revealed = stage is Stage.RESULTS
        return page(
            call,
            "classroom/home.html",
            pupil=pupil,
            stage=stage,
            standing=standing_of(self._store, pupil),
            own=judge.entry(pupil.tree) if revealed and pupil.tree else None,
            automatic=judge.entry(judge.contest.automatic) if revealed else None,
        )

    def _door(
        self, call: Call, status: int = 200, problem: str | None = None, *, taken: bool = False
    ) -> Response:
        given = {name: call.fields.get(name, "")[:100] for name in ("code", "nickname")}
        values = {"problem": problem, "taken": taken, "longest": LONGEST_NICKNAME}
        return page(call, "classroom/door.html", status, **given, **values)

    def _join(self, call: Call) -> Response:
        store, address = self._store, call.request.client and call.request.client.host
        nickname = " ".join(call.fields.get("nickname", "").split())
        if not 0 < len(nickname) <= LONGEST_NICKNAME or any(ord(c) < 32 for c in nickname):
            message = _("Give a nickname of up to {most} letters.").format(most=LONGEST_NICKNAME)
            return self._door(call, 400, message)
        # The turn is taken before the code is looked at, so a refusal says nothing of it.
        if not (self._guesses.take(address) and self._all_guesses.take()):
            return self._door(call, 429, _("Too many wrong codes. Wait a moment, and try again."))
        if not _matches(call.fields.get("code", ""), store.state.code):
            return self._door(call, 403, _("That is not the class’s code. Look at the screen."))
        pupil, pin = store.called(nickname), call.fields.get("pin", "")
        if pupil is not None and pin and not _matches(pin, pupil.pin):
            return self._door(call, 403, _("That is not the key. Ask your teacher."), taken=True)
        self._guesses.give_back(address)
        self._all_guesses.give_back()
        if pupil is None and not store.state.admitting:
            return self._door(call, 403, _("The class is closed to newcomers. Ask your teacher."))
        try:
            pupil = store.admit(nickname) if pupil is None else pupil if pin else None
        except EncinaError as error:
            return self._door(call, 403, str(error))
        if pupil is None:
            message = _("That nickname is taken. If it is yours, give your key; or choose another.")
            return self._door(call, 409, message, taken=True)
        response = redirect("/")
        response.set_cookie(self._cookie, pupil.secret, _MONTH, httponly=True, samesite="lax")
        return response

    def _leave(self, _call: Call) -> Response:
        response = redirect("/")
        response.delete_cookie(self._cookie)
        return response

    def _news(self, call: Call) -> Response:
        known = self._visitor(call) is not None
        stage = self._store.state.stage if known else None
        return page(call, "classroom/news.html", stage=stage, shown=call.query.get("shown", ""))

    def _sheet(self, call: Call) -> Response:
        one, content = standing_of(self._store, self._pupil(call)), self._store.content
        typed = {
            at: {"text": attempt.text, **_result(one.blanks[at], attempt)}
            for at, attempt in one.attempts.items()
        }
        with speaking(content.language):
            return page(
                call,
                "classroom/sheet.html",
                body=Markup(content.sheets[one.pupil.version - 1].html),
                pupil=one.pupil,
                stage=self._store.state.stage,
                store=_digest(one.pupil.secret),
                typed=typed,
            )

    def _check(self, call: Call) -> Response:
        pupil = self._visitor(call)
        # A tab left open by the pupil who had this browser before must not write for this one.
        if pupil is None or call.query.get("as") != _digest(pupil.secret):
            return refusal(_("Join the class first."), 403)
        blanks = self._store.content.sheets[pupil.version - 1].blanks
        try:
            sent = msgspec.json.decode(call.body, type=list[Typed])
        except msgspec.DecodeError, UnicodeDecodeError:
            raise unusable() from None
        if len({one.id for one in sent if one.id < len(blanks)}) < len(sent):
            raise unusable()
        attempts = {one.id: _judged(blanks[one.id], one) for one in sent}
        self._store.record(pupil, attempts)
        # The verdict given is the one kept, so no try is checked without being counted.
        kept = self._store.attempts(pupil)
        return JSONResponse([_result(blanks[at], kept[at]) for at in attempts])

    def _bench(self, call: Call) -> Workbench:
        pupil = self._pupil(call)
        if self._store.state.stage is not Stage.CONTEST:
            raise Detour(redirect("/"))
        if pupil.id not in self._benches:
            builder = self._judge.builder(pupil.tree)

            def keep() -> None:
                tree, seen = saved.dumps(builder.model), builder.seen.accuracy or 0.0
                self._store.keep_tree(pupil.id, tree, builder.model.n_leaves, seen)

            bench = Workbench(
                builder,
                "/contest",
                show_unseen=False,
                automatic=False,
                template="classroom/building.html",
                values={"pupil": pupil, "stage": Stage.CONTEST, "judge": self._judge},
                edited=keep,
            )
            self._benches.setdefault(pupil.id, bench)
        return self._benches[pupil.id]


def _script(name: str, _call: Call) -> Response:
    return FileResponse(_SCRIPTS / name, media_type="text/javascript")


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()[:12]


def _matches(typed: str, code: str) -> bool:
    plain = "".join(filter(str.isalnum, typed)).upper()
    return secrets.compare_digest(plain.encode(), code.encode())


def _judged(blank: Blank, typed: Typed) -> Attempt:
    if blank.verdicts is None or not typed.text.strip():
        return Attempt(typed.text, "", at=time.time())
    verdict = blank.verdicts.get(typed.plain or "", "wrong")
    # Something that is no number, or is right to too few decimals, is no miss.
    return Attempt(typed.text, verdict, verdict == "wrong" and bool(typed.plain), time.time())


def _result(blank: Blank, attempt: Attempt) -> dict[str, str]:
    """The unrounded answer goes only to a pupil who has already got it right."""
    unrounded = {"answer": blank.answer} if attempt.verdict == "carried" else {}
    return {"verdict": attempt.verdict, **unrounded}
