"""The settings that have no flag of their own, in sections."""

from collections.abc import Mapping
from typing import Any

from pydantic import SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from facetstream.schemas.base import first_problem
from facetstream.schemas.errors import UserError
from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.schemas.settings.kafka import KafkaSettings
from facetstream.schemas.settings.rules import Rules
from facetstream.schemas.settings.serving import GroupSettings, LearningSettings, OutputSettings
from facetstream.schemas.settings.training import TrainingSettings
from facetstream.schemas.settings.web import HoldoutSettings, RecordingSettings, WebSettings
from facetstream.schemas.settings.wording import Wording


class Settings(BaseSettings):
    """Every section. `FACETSTREAM_GROUPS__SIZE=3` sets `groups.size`."""

    model_config = SettingsConfigDict(
        env_prefix="FACETSTREAM_",
        env_nested_delimiter="__",
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
    )

    attributes: AttributeSettings = AttributeSettings()
    training: TrainingSettings = TrainingSettings()
    groups: GroupSettings = GroupSettings()
    output: OutputSettings = OutputSettings()
    rules: Rules = Rules()
    wording: Wording = Wording()
    learning: LearningSettings = LearningSettings()
    kafka: KafkaSettings = KafkaSettings()
    web: WebSettings = WebSettings()
    recording: RecordingSettings = RecordingSettings()
    holdout: HoldoutSettings = HoldoutSettings()
    http_token: SecretStr | None = None
    """The bearer token that HTTP requests must carry. Needed to listen beyond loopback."""


def load_settings(file: Mapping[str, Any], overrides: Mapping[str, Any]) -> Settings:
    """Overrides win over variables, and variables over the file."""

    class Layered(Settings):
        @classmethod
        def settings_customise_sources(cls, *_: Any, **sources: Any) -> tuple[Any, ...]:
            return sources["init_settings"], sources["env_settings"], lambda: dict(file)

    try:
        return Layered(**overrides)
    except ValidationError as error:
        raise UserError(f"Setting {first_problem(error)}. See docs/settings.md.") from None
    except SettingsError as error:
        raise UserError(f"A FACETSTREAM_ variable should hold JSON: {error}.") from None
