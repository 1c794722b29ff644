"""The `auto` learner."""

from __future__ import annotations

from collections.abc import Sequence

from pydantic import Field

from patchseek.index import Index, Prepared
from patchseek.learner import Example, Learner, Model
from patchseek.plugin import PluginOptions
from patchseek_auto.codes import prepare_codes


class Auto(Learner):
    """Learns from the marks whether whole images or their regions matter."""

    name = "auto"

    class Options(PluginOptions):
        shortlist: int = Field(
            256,
            ge=64,
            description="The fewest images that are scored in full for a page. More is slower.",
        )

    def prepare(self, index: Index, previous: Prepared | None = None) -> Prepared:
        return prepare_codes(index, previous)

    def fit(self, index: Index, examples: Sequence[Example]) -> Model:
        from patchseek_auto.model import AutoModel

        return AutoModel(index, examples, self.options.shortlist)
