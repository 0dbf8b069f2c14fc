"""How one service is run."""

from dataclasses import dataclass, field
from pathlib import Path

from truecount_api.server.access import Access


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 8420
    data_dir: Path = Path("truecount-data")
    otlp_http_port: int = 4318
    otlp_grpc_port: int = 4317
    config: Path | None = None
    clickhouse_url: str | None = field(default=None, repr=False)
    database: str = "truecount"
    signoz: bool = False
    sweep_seconds: float = 15
    access: Access = field(default_factory=Access)
    backup_dir: Path | None = None
    keep_content: str | None = None  # None leaves what the store remembers
    keep_raw: str | None = None
    max_backlog: int = 20_000_000
    signoz_ui: str | None = None
    config_folder: Path = Path()  # where a config file is sought if none is named

    @property
    def config_place(self) -> Path:
        return (self.config or self.config_folder / "truecount.toml").absolute()
