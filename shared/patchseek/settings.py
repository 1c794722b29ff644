"""Every setting. Each is read from the environment as PATCHSEEK_<NAME>; lists are JSON."""

from pathlib import Path
from typing import Literal, Self

from platformdirs import user_cache_path, user_data_path
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PATCHSEEK_", env_ignore_empty=True)

    data: Path = Field(default_factory=lambda: user_data_path("patchseek"))
    cache: Path = Field(default_factory=lambda: user_cache_path("patchseek"))
    redis_url: str | None = None
    store_url: str | None = None
    store_cache_gb: float = Field(default=30, gt=0)
    roots: list[Path] = []
    plugins: list[Path] = []

    host: str = "127.0.0.1"
    port: int = Field(default=8420, ge=0, le=65535)
    token: str | None = None
    url: str | None = None

    generator: str = "dino"
    generator_options: dict[str, object] = {}
    learner: str = "auto"
    model_dir: Path | None = None
    provider: str = "CPUExecutionProvider"

    import_timeout: float = Field(default=20, gt=0)
    image_timeout: float = Field(default=60, gt=0)
    rank_timeout: float = Field(default=60, gt=0)
    rescan_seconds: float = Field(default=300, gt=0)
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    def quieter(self) -> Self:
        """For a person's terminal: no line per request and job, unless a level was chosen."""
        if "log_level" not in self.model_fields_set:
            self.log_level = "WARNING"
        return self
