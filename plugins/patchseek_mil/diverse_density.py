"""Learners that look for a point near every positive bag and far from every negative one."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import Field

from patchseek import BagSet, Example, Index, Learner, Model, PluginOptions
from patchseek.bags import Array
from patchseek.likeness import LikenessModel, comparable
from patchseek_mil.training import Training

if TYPE_CHECKING:
    from patchseek_mil.search import Search


class ConceptOptions(PluginOptions):
    iterations: int = Field(
        default=20, ge=1, le=1000, description="Steps from each start. Many overfit the scales."
    )
    learn_scales: bool = Field(default=True, description="Learn how much each feature matters.")
    scale: float = Field(
        default=1.5,
        ge=0.01,
        le=100,
        description="The starting scale, for instances that are 1 apart on average.",
    )
    starts: int = Field(
        default=400, ge=1, le=2000, description="The most starts. Large sets of marks get fewer."
    )


class DiverseDensityOptions(ConceptOptions):
    disjunctive: bool = Field(default=False, description="Fit two points, of which either counts.")


class EmDdOptions(ConceptOptions):
    starts: int = Field(
        default=40, ge=1, le=2000, description="The most starts. Large sets of marks get fewer."
    )


class ConceptModel(Model):
    """`concept` is (points, 2, dimensions): each point, and its scales."""

    def __init__(self, index: Index, concept: Array) -> None:
        super().__init__(index)
        self.concept = concept

    def region_scores(self, bags: BagSet) -> Array:
        from patchseek_mil.search import distances_to

        return -distances_to(self.concept, comparable(bags.instances, self.index.metric))


class ConceptLearner(Learner):
    def fit(self, index: Index, examples: Sequence[Example]) -> Model:
        training = Training.of(examples, index.metric)
        if len(training) == 1:
            # Every region of a lone example is equally dense, so none is preferred.
            return LikenessModel(index, examples)
        from patchseek_mil.search import Search

        options = self.options
        search = Search(training, options.scale, options.learn_scales, options.iterations)
        concept = self.find(search, search.starts(options.starts))
        return ConceptModel(index, search.in_original_units(concept))

    @abstractmethod
    def find(self, search: Search, starts: list[Array]) -> Array: ...


class DiverseDensity(ConceptLearner):
    """Noisy-or Diverse Density with feature scales (Maron and Lozano-Perez)."""

    name = "diverse-density"
    Options = DiverseDensityOptions

    def find(self, search: Search, starts: list[Array]) -> Array:
        from patchseek_mil.search import best_of

        if self.options.disjunctive:
            return search.climb_in_pairs(starts)[1]
        return best_of(map(search.climb, starts))[1]


class EmDd(ConceptLearner):
    """Diverse Density on one representative region per image (Zhang and Goldman)."""

    name = "em-dd"
    Options = EmDdOptions

    def find(self, search: Search, starts: list[Array]) -> Array:
        from patchseek_mil.search import best_of

        return best_of(map(search.alternate, starts))[1]
