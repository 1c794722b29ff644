"""The alternative to Patchseek's rounds: Qdrant's own engine, in process, on the same vectors."""

import time

import qdrant_edge as qdrant

from benchmarks.inputs import unless_made

UPLOAD = 512


def open_shard(folder, index, regions):
    """Whole-image vectors with Qdrant's default HNSW graph, or regions as multivectors."""
    with unless_made(folder) as is_missing:
        if is_missing:
            _fill(folder, index, regions)
    return qdrant.EdgeShard.load(str(folder))


def _vectors(bag, regions):
    return (bag.instances if regions else bag.whole).tolist()


def _fill(folder, index, regions):
    size = index[0].instances.shape[1] if regions else len(index[0].whole)
    max_sim = qdrant.MultiVectorConfig(qdrant.MultiVectorComparator.MaxSim) if regions else None
    vectors = qdrant.EdgeVectorParams(size, qdrant.Distance.Cosine, multivector_config=max_sim)
    shard = qdrant.EdgeShard.create(str(folder), qdrant.EdgeConfig(vectors))
    row = 0
    for bags in index.chunks(size=UPLOAD):
        points = [qdrant.Point(n, _vectors(bag, regions)) for n, bag in enumerate(bags, row)]
        shard.update(qdrant.UpdateOperation.upsert_points(points))
        row += len(bags)
    if not regions:
        shard.optimize()
    shard.close()


def _ask(shard, query, marked, limit, exact):
    request = qdrant.QueryRequest(
        limit=limit,
        query=query,
        filter=qdrant.Filter(must_not=[qdrant.HasIdCondition(set(marked))]),
        params=qdrant.SearchParams(exact=exact),
    )
    began = time.perf_counter()
    found = shard.query(request)
    return [point.id for point in found], time.perf_counter() - began


def best_score(shard, index, yes, no, limit, exact, regions):
    """The best rows, and the seconds that the engine took."""
    positives, negatives = ([_vectors(index[row], regions) for row in rows] for rows in (yes, no))
    query = qdrant.Query.RecommendBestScore(qdrant.RecommendQuery(positives, negatives))
    return _ask(shard, query, yes + no, limit, exact)


def max_sim(shard, index, example, marked, limit):
    """One image's regions against every bag: the cheapest region-aware query. It uses no mark."""
    query = qdrant.Query.Nearest(_vectors(index[example], regions=True))
    return _ask(shard, query, [example, *marked], limit, exact=True)
