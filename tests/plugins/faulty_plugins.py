"""Plugins that go wrong on blue/0.png, or whenever they are asked to rank."""

import time
from typing import Literal

import numpy as np

from patchseek import Bag, Generator, Learner, Model, PluginOptions, hookimpl


class Choice(PluginOptions):
    fault: Literal["raise", "hang", "nonsense"] = "raise"


def go_wrong(fault, shape):
    print("what a plugin prints")
    if fault == "raise":
        raise ValueError("out of ink")
    if fault == "hang":
        time.sleep(600)
    return np.full(shape, np.nan)


class Moody(Generator):
    name = "moody"
    Options = Choice

    def describe(self, picture, regions):
        colour = picture.pixels.mean(axis=(0, 1))[None]
        is_blue = picture.path == "blue/0.png"
        return Bag(go_wrong(self.options.fault, (1, 3)) if is_blue else colour)


class SulkyModel(Model):
    def region_scores(self, bags):
        return go_wrong(self.fault, len(bags.instances))


class Sulky(Learner):
    name = "sulky"
    Options = Choice

    def fit(self, index, examples):
        model = SulkyModel(index)
        model.fault = self.options.fault
        return model


@hookimpl
def register_generators(register):
    register(Moody)


@hookimpl
def register_learners(register):
    register(Sulky)
