"""Ranking has its own consumer, so that a round never waits behind an index build."""

from patchseek.messages import (
    LocateRequest,
    MergeRequest,
    OrderRequest,
    PageRequest,
    PrepareRequest,
    VarietyRequest,
)
from patchseek.worker import Role
from patchseek_learner.building import merge, prepare
from patchseek_learner.ranking import locate, order, page, vary

ROLES = [
    Role(
        "ranker",
        "rank",
        "learner",
        {
            "page": (PageRequest, page),
            "order": (OrderRequest, order),
            "vary": (VarietyRequest, vary),
            "locate": (LocateRequest, locate),
        },
        niceness=0,
    ),
    Role(
        "builder",
        "prepare",
        "learner",
        {"merge": (MergeRequest, merge), "prepare": (PrepareRequest, prepare)},
        plain_stage="merge",
        niceness=5,
    ),
]
