"""Real Celery consumers that answer at once, for `benchmarks.workers` to load the gateway with."""

import sys

from patchseek.glimpses import GLIMPSE_BYTES
from patchseek.messages import BatchRequest, Described, Facts, Outcome, Segmented
from patchseek.registry import Registry
from patchseek.settings import Settings
from patchseek.worker import Role, run_worker

# What they claim to have spent, so that batches are as large as real workers would get.
SECONDS_PER_IMAGE = float(sys.argv[2])


def segment(_workshop, request):
    known = {"width": 640, "height": 480, "orientation": 1, "taken": None, "camera": None}
    known["glimpse"] = bytes(GLIMPSE_BYTES)
    facts = [Facts(pixel_digest=image.digest, **known) for image in request.images]
    return Segmented(outcomes=[Outcome(facts=one) for one in facts], seconds=0)


def describe(_workshop, request):
    count = len(request.images)
    seconds = SECONDS_PER_IMAGE * count
    return Described(stored=list(range(count)), errors=[], shape="none", seconds=seconds)


if __name__ == "__main__":
    kind, stage, handler = {
        "segmentation": ("segmentation", "segment", segment),
        "features": ("features", "describe", describe),
    }[sys.argv[1]]
    role = Role(kind, stage, "generator", {stage: (BatchRequest, handler)})
    run_worker(role, Settings(), Registry(), processes=int(sys.argv[3]))
