"""Chat Completions from servers that leave out the labels that OpenAI puts on an answer."""

from typing import Any

from openai.types.chat import ChatCompletion
from pydantic_ai.models.openai import OpenAIChatModel


class CompatibleModel(OpenAIChatModel):
    def validate_completion(self, response: ChatCompletion) -> Any:
        response.id, response.object = response.id or "answer", "chat.completion"
        response.model = response.model or self.model_name
        for index, choice in enumerate(response.choices or ()):
            choice.index = index
        return super().validate_completion(response)
