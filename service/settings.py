"""Settings. A command's option wins over PASSERBY_<NAME>, which wins over the default."""

import sys
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from service.domain.durations import parse_duration
from service.domain.errors import ServiceError

DEFAULT_DETECTOR = "yolox_nano.onnx"

Device = Literal["auto", "cpu", "cuda"]
UserPath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


def _fits_a_header(key: SecretStr) -> SecretStr:
    text = key.get_secret_value().strip()
    if not (text and text.isascii() and text.isprintable()):
        raise ValueError("a key must be printable ASCII")
    return SecretStr(text)


def _an_age(text: str) -> timedelta:
    """Zero keeps crops for ever."""
    if text.strip().lower() in ("off", "never", "none"):
        return timedelta()
    return parse_duration(text, months_are_likely=True)


def _a_url(text: str) -> str:
    return (text if "://" in text else f"http://{text}").rstrip("/")


def home() -> Path:
    return Path("~/.passerby").expanduser()


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PASSERBY_", env_ignore_empty=True)

    api_key: Annotated[SecretStr, AfterValidator(_fits_a_header)] | None = None
    database_url: SecretStr | None = None

    @property
    def postgres(self) -> str | None:
        return self.database_url.get_secret_value() if self.database_url else None

    @classmethod
    def load(cls, **options: Any) -> Self:
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:  # its own text would repeat the value, which may be a key
            faults = (f"the {e['loc'][0]} setting: {e['msg']}" for e in error.errors())
            raise ServiceError("; ".join(faults).replace("Value error, ", "")) from None


class ServerSettings(Settings):
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    data_dir: UserPath = Field(default_factory=home)
    model: Annotated[Path, AfterValidator(Path.expanduser)] | None = None
    device: Annotated[Device, BeforeValidator(str.lower)] = "auto"
    detector: UserPath | None = None
    state_dir: UserPath | None = None
    threads: int | None = Field(None, ge=1)
    retention: Annotated[timedelta, BeforeValidator(_an_age)] | None = None
    milvus_url: Annotated[str, AfterValidator(_a_url)] | None = None
    milvus_token: SecretStr = SecretStr("")
    correct_cameras: bool = True
    log_format: Annotated[Literal["json", "text"], BeforeValidator(str.lower)] = Field(
        default_factory=lambda: "text" if sys.stderr.isatty() else "json"
    )

    @property
    def detector_file(self) -> Path | None:
        """The one that was named, or else the one that the video commands have downloaded here."""
        downloaded = (self.state_dir or home() / "sources") / DEFAULT_DETECTOR
        return self.detector or (downloaded if downloaded.is_file() else None)


class ClientSettings(Settings):
    url: Annotated[str, AfterValidator(_a_url)] | None = None
    data_dir: UserPath | None = None
