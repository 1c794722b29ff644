"""Diverse Density beside Weka's MIDD, in a warm JVM, on the same SBN bags and 5p5n draws.

MIDD has no option for an iteration limit: it resumes each start until that converges. For an equal
limit, its own optimiser is run again from the same starts and stopped early.
"""

import jpype
import numpy as np

from benchmarks.papers_common import compared_rows, pictures_and_classes, precisions, timed_map
from patchseek import Example, Index
from patchseek_cli.research.retrieval import fixed_draws
from patchseek_cli.research.summary import Table
from patchseek_colour.maron_ratan import MaronRatan
from patchseek_mil.diverse_density import DiverseDensity

LIMIT = 20


def weka_bags(bags, marks):
    lines = [
        "@relation bags",
        f"@attribute id {{{','.join(map(str, range(len(bags))))}}}",
        "@attribute bag relational",
        *(f"@attribute f{k} numeric" for k in range(bags[0].instances.shape[1])),
        "@end bag",
        "@attribute class {0,1}",
        "@data",
    ]
    for row, positive in marks.items():
        instances = "\\n".join(",".join(map(str, values)) for values in bags[row].instances)
        lines.append(f'{row},"{instances}",{int(positive)}')
    text = jpype.JClass("java.io.StringReader")("\n".join(lines))
    data = jpype.JClass("weka.core.Instances")(text)
    data.setClassIndex(2)
    return data


def weka_fit(training):
    model = jpype.JClass("weka.classifiers.mi.MIDD")()
    model.buildClassifier(training)
    return model


def weka_refit(model):
    """MIDD's loop over every positive instance, without resuming after LIMIT iterations."""
    kind = model.getClass()
    data, classes, concept = map(kind.getDeclaredField, ("m_Data", "m_Classes", "m_Par"))
    engine = jpype.JClass("weka.classifiers.mi.MIDD$OptEng").class_.getDeclaredConstructor(kind)
    for member in (data, classes, concept, engine):
        member.setAccessible(True)
    bags = [
        np.array(bag) for bag, yes in zip(data.get(model), classes.get(model), strict=True) if yes
    ]
    unbounded, least = jpype.JArray.of(np.full((2, 2 * len(bags[0])), np.nan)), np.inf
    for point in np.hstack(bags).T:
        optimiser = engine.newInstance(model)
        optimiser.setMaxIteration(LIMIT)
        start = jpype.JArray.of(np.stack([point, np.ones_like(point)], axis=1).ravel())
        found = optimiser.findArgmin(start, unbounded) or optimiser.getVarbValues()
        if optimiser.getMinFunction() < least:
            least = optimiser.getMinFunction()
            concept.set(model, found)
    return model


def weka(bags, draws):
    """Results to convergence, and at LIMIT iterations."""
    everything = weka_bags(bags, dict.fromkeys(range(len(bags)), False))
    rows = [everything.instance(row) for row in range(len(bags))]

    def quality(models):
        scores = (np.array([one.distributionForInstance(row)[1] for row in rows]) for one in models)
        return precisions(draws, lambda marks: next(scores))

    trainings = [weka_bags(bags, draw.marks) for draw in draws]
    for training in trainings[:3]:
        weka_refit(weka_fit(training))
    models, milliseconds = timed_map(weka_fit, trainings)
    converged = milliseconds, quality(models)
    models, milliseconds = timed_map(weka_refit, models)
    return converged, (milliseconds, quality(models))


def ours(bags, draws, options):
    index, learner = Index.of(bags), DiverseDensity(options)
    examples = [[Example(bags[r], yes, r) for r, yes in draw.marks.items()] for draw in draws]
    models, milliseconds = timed_map(lambda some: learner.fit(index, some), examples)
    scores = (model.score() for model in models)
    return milliseconds, precisions(draws, lambda marks: next(scores))


def run(arguments):
    jpype.startJVM(classpath=[arguments.weka])
    pictures, classes = pictures_and_classes(arguments.data / "scenes")
    bags = list(map(MaronRatan().generate, pictures))
    draws = fixed_draws(classes, examples=5, runs=40 if arguments.full else 10, shown=100, seed=0)
    converged, limited = weka(bags, draws)
    rows = compared_rows(
        {
            "Weka MIDD, defaults (to convergence)": converged,
            "diverse-density, defaults": ours(bags, draws, {}),
            "diverse-density, to convergence": ours(bags, draws, {"iterations": 1000}),
        }
    )
    rows += compared_rows(
        {
            f"Weka MIDD, {LIMIT} iterations": limited,
            f"diverse-density, {LIMIT} iterations": ours(bags, draws, {"iterations": LIMIT}),
        }
    )
    header = ["", "ms a fit", "Times faster", "5p5n precision", "Less the peer's"]
    return Table(f"Diverse Density, {len(draws)} draws", header, rows)
