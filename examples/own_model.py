"""Play with any LangChain chat model, such as ChatOllama(model="qwen3"). This one needs no server: it recites a twin.

As an import path it also works in sweeps and resumed runs: twin play maze --model own_model:Reciter
"""

from pathlib import Path

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

import twin


class Reciter(BaseChatModel):
    model_name: str = "reciter"  # what the result calls it

    @property
    def _llm_type(self) -> str:
        return "reciter"

    def _generate(self, messages, stop=None, run_manager=None, **options) -> ChatResult:
        source = Path(__file__).with_name("maze.twin").read_text()
        call = {"id": f"call_{len(messages)}", "name": "edit", "args": {"source": source, "onward": True}}
        return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=[call]))])


if __name__ == "__main__":
    result = twin.play("maze", model=Reciter(), config={"tags": ["my-experiment"]})
    print(result.status, "by", result.model, "in", result.actions, "actions")
