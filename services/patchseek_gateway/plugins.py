"""Plugins as the gateway knows them: by their declarations. It never runs one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Row

from patchseek.errors import PluginError
from patchseek.messages import PluginSpec
from patchseek.plugin import Plugin
from patchseek.registry import Registry
from patchseek_gateway.refusals import Invalid


def choose(registry: Registry, kind: str, name: str, options: Mapping[str, Any] | None) -> Any:
    """The plugin with these options, or a refusal that names the field at fault."""
    field = kind
    try:
        registry.find(name, kind)
        field = f"{kind}_options"
        return registry.create(name, kind, options)
    except PluginError as error:
        raise Invalid(str(error), field) from None


def spec_of(plugin: Plugin) -> PluginSpec:
    return PluginSpec(
        name=plugin.name,
        version=plugin.version,
        options=plugin.options.model_dump(mode="json"),
        fingerprint=plugin.fingerprint(),
    )


def generator_of(index: Row) -> PluginSpec:
    return PluginSpec(
        name=index.generator,
        version=index.version,
        options=index.options,
        fingerprint=index.fingerprint,
    )
