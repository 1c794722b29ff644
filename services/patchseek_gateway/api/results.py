"""A session's ranking, and where one image matches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from apiflask import APIBlueprint
from pydantic import BaseModel, Field

from patchseek.messages import Outline
from patchseek_gateway import metrics
from patchseek_gateway.api.common import Filtering, Image, Name, Paging, gateway
from patchseek_gateway.browsing import find_image
from patchseek_gateway.limits import MAX_PAGE
from patchseek_gateway.refusals import Invalid
from patchseek_gateway.sampling.samples import keys_above_cutoff
from patchseek_gateway.searching.rankings import Pinned
from patchseek_gateway.searching.sessions import find_session

routes = APIBlueprint("results", __name__)


class RankingChoice(Filtering):
    ranking: Name | None = Field(
        default=None, description="An earlier reply's token. It pins marks, filters and index."
    )
    cutoff: bool = Field(default=False, description="Only the images above the estimate's cut-off")

    def pinned(self, session: str, assumed: Sequence[str] = ()) -> Pinned:
        if self.ranking and self.cutoff:
            raise Invalid("give either it or cutoff: a token pins its own cut-off", "ranking")
        if self.ranking:
            return gateway().rankings.pinned(session, self.ranking)
        if not self.cutoff:
            return gateway().rankings.current(session, self.filters(), assumed=assumed)
        with gateway().database.reading() as connection:
            above = keys_above_cutoff(connection, find_session(connection, session))
        return gateway().rankings.current(session, self.filters(), above, assumed)


class ResultQuery(Paging, RankingChoice):
    outline: bool = Field(default=False, description="Add each match's outline")
    fold: bool = Field(
        default=False, description="Fold copies and bursts. offset and limit then count groups."
    )
    assume_no: str = Field(
        default="",
        max_length=33 * MAX_PAGE,
        description="Ids with commas between: rank as if the unmarked ones were marked no",
    )


class Result(Image):
    image: str
    score: float = Field(description="Higher is better. Comparable within one ranking only.")
    box: list[float] = Field(description="The region that matches")
    outline: Outline | None = Field(default=None, description="Closed polygons of [x, y] pixels")


class Tile(Result):
    similar: list[Result] = Field(default=[], description="What is folded into it; no outlines")


class ResultList(BaseModel):
    items: list[Tile]
    total: int = Field(description="With fold, an upper bound that is exact on the last page")
    images: int = Field(description="The length of the ranking before folding")
    ranking: str


class Match(BaseModel):
    image: str
    box: list[float]
    outline: Outline
    heat: list[list[float]] = Field(description="Rows of values from 0 to 1 that span the image")


@routes.get("/sessions/<session>/results")
@routes.input(ResultQuery, location="query")
@routes.output(ResultList)
def get_results(session: str, query_data: ResultQuery) -> dict[str, Any]:
    """Rank all images but the examples and the marked ones, best first."""
    query = query_data
    pager = gateway().folding if query.fold else gateway().results
    with metrics.ROUND_SECONDS.time():
        pinned = query.pinned(session, query.assume_no.split(",") if query.assume_no else ())
        return pager.page(pinned, query.offset, query.limit, query.outline)


@routes.get("/sessions/<session>/matches/<image>")
@routes.input(RankingChoice, location="query")
@routes.output(Match)
def get_match(session: str, image: str, query_data: RankingChoice) -> dict[str, Any]:
    """Show the box, outline and heat map of the match in any one image."""
    with gateway().database.reading() as connection:
        found = find_image(connection, image)
    return gateway().results.match(query_data.pinned(session), found)
