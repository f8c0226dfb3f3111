"""Which of the teams' columns a model reads."""

from typing import Self

from pydantic import Field

from gnnteam.data.teams import Teams
from gnnteam.models.evidence.weighing import JointWeights, weigh_fields
from gnnteam.models.model import ModelConfig


class EvidenceConfig(ModelConfig):
    text: bool | None = Field(
        None, description="Read titles and descriptions; null does so if the teams have any."
    )
    context: tuple[str, ...] = Field((), description="Columns that it reads. `context` sets it.")
    joint: JointWeights | None = Field(
        None,
        description="Weights of context and text, votes' powers and implied context; null fits.",
    )

    def suited_to(self, teams: Teams) -> Self:
        text = self.text is not False and teams.has_texts
        joint = self.joint
        if joint is None and (text or teams.context):
            joint = weigh_fields(teams, text, teams.context)
        return self.model_copy(update={"text": text, "context": teams.context, "joint": joint})
