"""What generators and learners have in common."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationError

from patchseek.errors import PatchseekError, PluginError


class PluginOptions(BaseModel):
    """A plugin's settings. Their types, bounds and descriptions feed the CLI, API and page."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def digest_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


class Plugin:
    """Subclasses set `name`, and raise `version` whenever their output changes.

    The constructor only checks options: load anything slow on first use.
    """

    kind: ClassVar[str]
    name: ClassVar[str]
    version: ClassVar[str] = "1"
    Options: ClassVar[type[PluginOptions]] = PluginOptions
    options: Any

    def __init__(self, options: Mapping[str, Any] | None = None) -> None:
        try:
            self.options = self.Options.model_validate(options or {})
        except ValidationError as error:
            known = ", ".join(self.Options.model_fields) or "none"
            clearer = {"extra_forbidden": f"there is no such option (it has {known})"}
            faults = (
                f"{'.'.join(map(str, fault['loc']))}: {clearer.get(fault['type'], fault['msg'])}"
                for fault in error.errors()
            )
            raise PluginError(f"bad option for {self}: {'; '.join(faults)}") from None

    def __str__(self) -> str:
        return f"{self.kind} '{self.name}'"

    def model_fingerprint(self) -> str:
        """Identifies weights or files that shape the output beyond the version and options."""
        return ""

    def fingerprint(self) -> str:
        """Equal for two instances exactly when their outputs can be mixed."""
        options = self.options.model_dump(mode="json")
        try:
            return digest_of(self.name, self.version, options, self.model_fingerprint())
        except Exception as error:
            cause = error if isinstance(error, PatchseekError) else repr(error)
            raise PluginError(f"{self} cannot identify its model: {cause}") from error
