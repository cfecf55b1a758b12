"""The teacher's pages: the class at a glance, the projector, the marks and the controls."""

import math
import time
from collections.abc import Callable
from statistics import fmean

import segno
from markupsafe import Markup
from starlette.responses import Response
from starlette.routing import BaseRoute

from encina import table
from encina.app.classroom.contest import Entry, Judge
from encina.app.classroom.scatter import scatter_svg
from encina.app.classroom.standing import STUCK_MISSES, marks, standing_of
from encina.app.classroom.store import Pupil, Stage, Store
from encina.app.pages import Call, Detour, download, get, page, post, redirect, unusable
from encina.lesson.plan import TITLES
from encina.model import saved
from encina.runtime.language import _, speaking
from encina.views.svg.picture import tree_svg

HOME = "/teacher/"
_PODIUM = 5


class TeacherPages:
    """`addresses` gives those that pupils can type, and `stop` ends the serving."""

    def __init__(
        self,
        store: Store,
        judge: Judge,
        addresses: Callable[[], list[str]],
        stop: Callable[[], None],
        *,
        public: bool,
    ) -> None:
        self._store, self._judge = store, judge
        self._addresses, self._stop, self._public = addresses, stop, public
        self._chosen = ""  # the address to show, if it is not the first

    def routes(self) -> list[BaseRoute]:
        return [
            get("/", self._overview),
            get("/projector", self._projector),
            get("/tree/{whose}", self._tree),
            get("/pupil/{number:int}", self._one_pupil),
            post("/pupil/{number:int}", self._remove),
            get("/key/{number:int}", self._key),
            get("/marks.{suffix}", self._marks),
            post("/change", self._change),
            post("/stop", self._end),
        ]

    def _page(self, call: Call, name: str, **values: object) -> Response:
        store = self._store
        addresses = sorted(self._addresses(), key=lambda address: address != self._chosen)
        return page(
            call,
            f"classroom/{name}.html",
            200,
            **values,
            view=name,
            state=store.state,
            content=store.content,
            judge=self._judge,
            addresses=addresses,
            public=self._public,
            titles=TITLES,
            standings=[standing_of(store, pupil) for pupil in store.pupils()],
            now=time.time(),
        )

    def _overview(self, call: Call) -> Response:
        return self._page(call, "overview", path=self._store.path, stuck_misses=STUCK_MISSES)

    def _projector(self, call: Call) -> Response:
        judge, stage = self._judge, self._store.state.stage
        built = [pupil for pupil in self._store.pupils() if pupil.tree]
        memoriser = judge.entry(judge.contest.memoriser)
        if stage is not Stage.RESULTS:
            entries = [Entry(pupil.leaves or 1, pupil.seen or 0, math.nan) for pupil in built]
            chart = scatter_svg(entries, [], memoriser.leaves)
            return self._page(call, "projector", chart=chart, trees=len(built), qr=_qr)
        trees = self._trees()
        rivals = [(whose, name, judge.entry(tree)) for whose, (name, tree) in trees.items()]
        named, scored = rivals[:2], rivals[2:]
        scored.sort(key=lambda rival: (-rival[2].hidden, rival[2].leaves))
        entries = [entry for _whose, _name, entry in scored]
        return self._page(
            call,
            "results",
            chart=scatter_svg(entries, [rival[1:] for rival in named], memoriser.leaves),
            podium=scored[:_PODIUM],
            named=named,
            halves=_by_size(entries),
        )

    def _trees(self) -> dict[str, tuple[str, str]]:
        """Each name and saved tree, by its address. Encina's two come first."""
        contest = self._judge.contest
        trees = {
            "encina": ("Encina", contest.automatic),
            "memoriser": (_("Memoriser"), contest.memoriser),
        }
        return trees | {str(p.id): (p.nickname, p.tree) for p in self._store.pupils() if p.tree}

    def _tree(self, call: Call) -> Response:
        if (found := self._trees().get(call.request.path_params["whose"])) is None:
            raise Detour(redirect(HOME))
        builder, tree = found
        picture = Markup(tree_svg(saved.loads(tree)))
        entry = self._judge.entry(tree)
        return self._page(call, "tree", builder=builder, entry=entry, picture=picture)

    def _pupil(self, call: Call) -> Pupil:
        number = call.request.path_params["number"]
        if (pupil := next((p for p in self._store.pupils() if p.id == number), None)) is None:
            raise Detour(redirect(HOME))
        return pupil

    def _one_pupil(self, call: Call) -> Response:
        return self._page(call, "pupil", one=standing_of(self._store, self._pupil(call)))

    def _remove(self, call: Call) -> Response:
        self._store.remove(self._pupil(call).id)
        return redirect(HOME)

    def _key(self, call: Call) -> Response:
        content, number = self._store.content, call.request.path_params["number"]
        if not 1 <= number <= len(content.sheets):
            raise unusable()
        with speaking(content.language):
            body = Markup(content.sheets[number - 1].key_html)
            return page(call, "classroom/sheet.html", body=body, pupil=None)

    def _marks(self, call: Call) -> Response:
        if (suffix := f".{call.request.path_params['suffix']}") not in (".xlsx", ".csv"):
            raise unusable()
        rows = table.read(marks(self._store, self._judge))
        name = _("{name} marks").format(name=self._store.path.stem)
        return download(table.to_bytes(rows, {}, suffix), name + suffix)

    def _change(self, call: Call) -> Response:
        fields = call.fields
        # Once the hidden rows have been seen, a tree built afterwards would prove nothing.
        if fields.get("stage") in tuple(Stage) and self._store.state.stage is not Stage.RESULTS:
            self._store.change(stage=Stage(fields["stage"]))
        if "admitting" in fields:
            self._store.change(admitting=fields["admitting"] == "1")
        self._chosen = fields.get("address", self._chosen)
        return redirect(f"{HOME}projector" if "projector" in fields else HOME)

    def _end(self, call: Call) -> Response:
        if deleted := "delete" in call.fields:
            self._store.delete()
        self._stop()
        return page(call, "classroom/ended.html", deleted=deleted, path=self._store.path)


def _qr(address: str) -> Markup:
    code = segno.make(address, error="m", micro=False)
    return Markup(code.svg_inline(omitsize=True, light="#fff", title=address, svgclass="icon qr"))


def _by_size(entries: list[Entry]) -> list[tuple[int, int, Entry]]:
    """The smaller and the larger trees: each lot's fewest and most leaves, and its mean scores."""
    sizes = sorted(entry.leaves for entry in entries)
    cuts = sorted(set(sizes))[:-1]
    if not cuts:
        return []
    cut = min(cuts, key=lambda most: abs(2 * sum(size <= most for size in sizes) - len(sizes)))
    lots = [[one for one in entries if (one.leaves > cut) == large] for large in (False, True)]
    return [
        (
            min(one.leaves for one in lot),
            max(one.leaves for one in lot),
            Entry(0, fmean(one.seen for one in lot), fmean(one.hidden for one in lot)),
        )
        for lot in lots
    ]
