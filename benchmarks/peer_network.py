"""The alternative to Patchseek's indexing: DINOv2-small on transformers and PyTorch."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import torch
from PIL import Image, ImageOps
from transformers import AutoModel

from patchseek_dino.weights import REPOSITORY, REVISION

BATCH = 4
MEAN = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
DEVIATION = torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)


@cache
def model(precision):
    """Call this before timing anything."""
    return AutoModel.from_pretrained(REPOSITORY, revision=REVISION, dtype=precision).eval()


def tokens(views, precision="float32"):
    """uint8 (batch, height, width, 3) -> (batch, 1 + patches, 384), on the calling thread."""
    torch.set_num_threads(1)
    with torch.inference_mode():
        pixels = (torch.from_numpy(views).permute(0, 3, 1, 2) / 255 - MEAN) / DEVIATION
        return model(precision)(pixel_values=pixels).last_hidden_state.float().numpy()


def read_view(file, side=224, draft=True):
    with Image.open(file) as image:
        if draft:
            image.draft("RGB", (side, side))
        upright = ImageOps.exif_transpose(image).convert("RGB")
    return np.asarray(upright.resize((side, side), Image.Resampling.BICUBIC))


def class_tokens(files, side=224, batch=BATCH, cores=None, draft=True, precision="float32"):
    """(files, 384). Each core reads and encodes whole batches, so that none waits for another.

    `draft` decodes JPEGs at a reduced size, which transformers' own image loading does not do.
    """

    def encode(start):
        views = [read_view(file, side, draft) for file in files[start : start + batch]]
        return tokens(np.stack(views), precision)[:, 0].copy()

    model(precision)
    with ThreadPoolExecutor(cores or os.cpu_count()) as pool:
        return np.concatenate(list(pool.map(encode, range(0, len(files), batch))))
