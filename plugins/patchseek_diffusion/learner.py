"""Marks spread over a graph that joins images with similar regions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from patchseek import BagSet, Example, Index, Learner, Model, PluginOptions
from patchseek.bags import Array
from patchseek.index import Prepared
from patchseek.likeness import LikenessModel, bags_meant, comparable, squared_distances

# Far below any score that the solver resolves, so it orders only ties and unreached images.
TIE_BREAK = 1e-9


class DiffusionOptions(PluginOptions):
    neighbours: int = Field(default=10, ge=1, le=50, description="Edges chosen by each image.")
    alpha: float = Field(default=0.9, gt=0, le=0.999, description="How far marks spread.")
    negative: float = Field(
        default=-0.25, ge=-1, le=0, description="The label of a rejected image; the paper's is -1."
    )
    diffuse_first: bool = Field(
        default=False, description="Diffuse from a lone example too, not only after feedback."
    )


class ScoredModel(LikenessModel):
    def __init__(self, index: Index, examples: Sequence[Example], scores: Array) -> None:
        super().__init__(index, examples)
        self.scores = scores

    def score(self, allowed: Array | None = None) -> Array:
        return self.scores.copy()


class Diffusion(Learner):
    """Diffusion on an average Hausdorff graph times a global one (Tabout, Chahir and Sbihi)."""

    name = "diffusion"
    Options = DiffusionOptions
    options: DiffusionOptions

    def prepare(self, index: Index, previous: Prepared | None = None) -> Prepared:
        from patchseek_diffusion.graph import Graph, build
        from patchseek_diffusion.spreading import bandwidths_of, edge_weights

        graph = build(
            index, self.options.neighbours, Graph.of(index, previous) if previous else None
        )
        edges = graph.neighbours, graph.local, graph.overall
        bandwidths = bandwidths_of(*edges)
        chosen = edge_weights(*edges, bandwidths, len(index))
        weights = chosen.maximum(chosen.T).tocsr()
        return graph.arrays() | {
            "bandwidths": bandwidths,
            "weights": weights.data,
            "columns": weights.indices,
            "row_starts": weights.indptr,
        }

    def fit(self, index: Index, examples: Sequence[Example]) -> Model:
        from patchseek_diffusion.graph import whole_vectors

        wholes, positives = whole_vectors(index), bags_meant(examples, True)
        query = comparable(np.array([bag.whole_vector() for bag in positives]), index.metric)
        distances = squared_distances(wholes, query.mean(axis=0)[None])[:, 0].astype(np.float64)
        scores = -distances / (distances.max() or 1)
        if len(examples) > 1 or len(positives) > 1 or self.options.diffuse_first:
            scores = self._diffuse(index, wholes, examples) + TIE_BREAK * scores
        return ScoredModel(index, examples, scores)

    def _diffuse(self, index: Index, wholes: Array, examples: Sequence[Example]) -> Array:
        from scipy.sparse import csr_array

        from patchseek_diffusion.graph import Graph, attach
        from patchseek_diffusion.spreading import edge_weights, spread, with_guests

        stored, count = index.prepared, len(index)
        graph = Graph.of(index, stored)
        weights = csr_array(
            (stored["weights"], stored["columns"], stored["row_starts"]), (count, count)
        )
        labels, guests, guest_labels = np.zeros(count), [], []
        for example in examples:
            label = 1.0 if example.positive else self.options.negative
            if example.row is not None and not example.drawn:
                labels[graph.leaders[example.row]] += label
            else:
                guests += example.meant()
                guest_labels += [label] * len(example.meant())
        # Marks on many copies of one image count once.
        labels = np.clip(labels, self.options.negative, 1)
        if guests:
            edges = attach(graph, index, wholes, BagSet.of(guests))
            weights = with_guests(weights, edge_weights(*edges, stored["bandwidths"], count))
        return spread(weights, np.append(labels, guest_labels), self.options.alpha)[graph.leaders]
