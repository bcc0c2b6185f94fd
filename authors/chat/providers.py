"""Each provider's LangChain model, and how it is asked for effort, caching and an output limit."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable

from twin.authors.chat.failures import Failure
from twin.authors.chat.server import Limits, Server
from twin.authors.chat.settings import ChatSettings
from twin.errors import StopRunError

EFFORTS = ("low", "medium", "high", "xhigh")
THINKING_TOKENS = {"low": 2048, "medium": 8192, "high": 16_384, "xhigh": 24_576}  # for models that take a budget
EXTRAS = {"anthropic": "anthropic", "google_genai": "google", "openrouter": "openrouter"}
CACHED = {"type": "ephemeral"}

type Model = Runnable[Any, AIMessage]


@dataclass(frozen=True)
class Request:
    tools: Sequence[dict[str, Any]]
    effort: str | None
    reply_tokens: int
    cache_key: str
    limits: Limits


class Provider:
    """Any provider that `init_chat_model` knows, with the options that LangChain's models share."""

    key_variable: ClassVar[str | None] = None
    signature: ClassVar[str | None] = None  # `model_provider` in its replies, if it refuses other providers' reasoning
    times_silence: ClassVar[bool] = False  # its HTTP client does, and sees keep-alives that LangChain drops

    def __init__(self, settings: ChatSettings, prefix: str | None, name: str) -> None:
        self.settings, self.prefix, self.name, self.url = settings, prefix, name, settings.base_url
        self.label = settings.model  # what the user calls it
        self.fields: dict[str, Any] = json.loads(settings.request_fields or "{}")
        self.server = Server(self.label, self.url)

    @cached_property
    def profile(self) -> dict[str, Any]:
        """What LangChain knows of the model."""
        return dict(self._plain.profile or {})

    def apis(self) -> Sequence[str]:
        """The OpenAI APIs to try, in order."""
        return ()

    def model(self, request: Request) -> Model:
        options = {"max_tokens": request.reply_tokens, **self.fields}
        if request.effort and "reasoning_effort" in type(self._plain).model_fields:
            options.setdefault("reasoning_effort", self._level(request.effort))
        return self._init(**options).bind_tools(request.tools)

    @cached_property
    def _plain(self) -> BaseChatModel:
        return self._init()

    def _init(self, **options: Any) -> BaseChatModel:
        from langchain.chat_models import init_chat_model

        common = {"base_url": self.url, "temperature": self.settings.temperature, "max_retries": 0}
        options = {name: value for name, value in common.items() if value is not None} | options
        try:
            model: BaseChatModel = init_chat_model(self.name, model_provider=self.prefix, **options)
        except ImportError as error:
            missing = f"Twin's `{EXTRAS[self.prefix]}` extra" if self.prefix in EXTRAS else f"a package: {error}"
            raise StopRunError("error", f"{self.settings.model} needs {missing}") from None
        except Exception as error:  # most often a missing key, which each package reports in its own way
            raise StopRunError(
                "error", f"cannot set up {self.settings.model}: {Failure.of(error).text[:300]}"
            ) from None
        return model

    def _level(self, effort: str) -> str:
        """The highest level that the model has, up to the one asked for."""
        offered = [level for level in EFFORTS if level in self.profile.get("reasoning_effort_levels", EFFORTS[:3])]
        return next((level for level in EFFORTS[EFFORTS.index(effort) :: -1] if level in offered), "high")


class Given(Provider):
    """A user's own model. It is sent tools and messages, and nothing else."""

    def __init__(self, settings: ChatSettings, model: BaseChatModel) -> None:
        names = (getattr(model, field, None) for field in ("model_name", "model", "model_id"))
        super().__init__(settings, None, next((name for name in names if isinstance(name, str)), type(model).__name__))
        self._plain, self.label, self.url = model, self.name, None
        self.server = Server(f"{type(model).__name__} {self.name}", None)

    def model(self, request: Request) -> Model:
        try:
            return self._plain.bind_tools(request.tools)
        except NotImplementedError:
            return self._plain  # it may still write its calls, or a twin, as text


class OpenAI(Provider):
    """OpenAI, and every server that copies its API."""

    key_variable = "OPENAI_API_KEY"
    signature = "openai"
    times_silence = True

    def __init__(self, settings: ChatSettings, prefix: str | None, name: str) -> None:
        super().__init__(settings, prefix, name)
        self.url = self.url or self._default_url()
        self._key = os.environ.get(self.key_variable or "", "").strip()
        served = list(Server(name, self.url, self._key or "unused").models)
        if settings.model == ChatSettings().model and len(served) == 1:  # no model was named, and there is no choice
            self.name = self.label = served[0]
        self.server = Server(self.name, self.url, self._key or "unused")

    def apis(self) -> Sequence[str]:
        """OpenAI's models keep their reasoning only on Responses, and open models only on Chat Completions."""
        if self.settings.api != "auto":
            return (self.settings.api,)
        if not self.url:
            return ("responses",)
        return ("responses", "chat") if self.profile else ("chat", "responses")

    @cached_property
    def profile(self) -> dict[str, Any]:
        """Empty for another model that answers to the name of one of OpenAI's."""
        if self.server.models and self.name not in self.server.models:
            return {}
        return dict(self._init().profile or {})

    def model(self, request: Request) -> Model:
        refused, effort = request.limits.refused, request.effort
        if effort and self.profile:
            effort = self._level(effort)
        fields: dict[str, Any] = {}
        options: dict[str, Any] = {"max_tokens": request.reply_tokens, "disable_streaming": "stream" in refused}
        if request.limits.api == "responses":
            options |= {"use_responses_api": True, "store": False}  # so reasoning travels with each request
            if "encrypted" not in refused and self.profile.get("reasoning_output", True):
                options["include"] = ["reasoning.encrypted_content"]
            if effort:  # summaries break the silence of long reasoning
                options["reasoning"] = {"effort": effort} | ({} if "summary" in refused else {"summary": "auto"})
        else:
            options |= {"use_responses_api": False, "reasoning_effort": effort}
            options["stream_usage"] = "stream_usage" not in refused
            if self.profile or "max_tokens" in refused:
                options["limit_field"] = "max_completion_tokens"
            if self.name.startswith("anthropic/") and "openrouter.ai" in (self.url or ""):
                fields["cache_control"] = CACHED
        if "cache_key" not in refused and (self.profile or request.limits.api == "responses"):
            fields["prompt_cache_key"] = request.cache_key
        return self._init(**options, extra_body=fields | self.fields).bind_tools(request.tools)

    def _default_url(self) -> str | None:
        return os.environ.get("OPENAI_BASE_URL") or None

    def _init(self, **options: Any) -> BaseChatModel:
        from twin.authors.chat.compatible import CompatibleChat

        if not (self._key or self.settings.base_url or (self.url and not self.prefix)):
            raise StopRunError("error", f"the model author needs {self.key_variable}, or --base-url for a local server")
        options |= {"api_key": self._key or "unused", "temperature": self.settings.temperature, "max_retries": 0}
        return CompatibleChat(model=self.name, base_url=self.url, timeout=self.settings.request_seconds, **options)


class DeepSeek(OpenAI):
    """langchain-deepseek reads reasoning but does not send it back, and DeepSeek refuses a call without it."""

    key_variable = "DEEPSEEK_API_KEY"

    def apis(self) -> Sequence[str]:
        return ("chat",)

    def _default_url(self) -> str | None:
        return os.environ.get("DEEPSEEK_API_BASE") or "https://api.deepseek.com/v1"


class Anthropic(Provider):
    key_variable = "ANTHROPIC_API_KEY"
    signature = "anthropic"
    times_silence = True

    def model(self, request: Request) -> Model:
        options: dict[str, Any] = {}
        if request.effort and not re.match(r"claude-(3|\w+-4(-[015])?(-\d{8})?$)", self.name):
            options = {"thinking": {"type": "adaptive"}, "effort": self._level(request.effort)}
        elif request.effort and request.reply_tokens >= 2048:  # models before 4.6 take a budget, of 1,024 or more
            budget = min(THINKING_TOKENS[request.effort], request.reply_tokens // 2)
            options = {"thinking": {"type": "enabled", "budget_tokens": budget}}
        model = self._init(max_tokens=request.reply_tokens, timeout=self.settings.request_seconds, **options)
        return model.bind_tools(request.tools, cache_control=CACHED, extra_body=self.fields or None)


class Google(Provider):
    key_variable = "GOOGLE_API_KEY"
    signature = "google_genai"

    def model(self, request: Request) -> Model:
        """Gemini caches unasked. It takes a client's time-out as a deadline for the whole reply, so none is given."""
        from google.genai import types

        options: dict[str, Any] = {"include_thoughts": True} if request.effort else {}  # they break the silence
        if request.effort and self.name.startswith("gemini-2"):
            options["thinking_budget"] = min(THINKING_TOKENS[request.effort], request.reply_tokens // 2)
        elif request.effort:
            options["thinking_level"] = self._level(request.effort)
        # LangChain's own conversion loses `anyOf` inside an array, and leaves a schema that Gemini refuses.
        functions = [
            types.FunctionDeclaration(
                name=tool["name"], description=tool["description"], parameters_json_schema=tool["parameters"]
            )
            for tool in request.tools
        ]
        model = self._init(max_tokens=request.reply_tokens, max_retries=1, **options)  # 1 attempt; 0 means the default
        extra = {"http_options": {"extra_body": self.fields}} if self.fields else {}
        return model.bind(tools=[types.Tool(function_declarations=functions)], **extra)


class OpenRouter(Provider):
    key_variable = "OPENROUTER_API_KEY"
    signature = "openrouter"
    times_silence = True

    def model(self, request: Request) -> Model:
        options: dict[str, Any] = {"retries": None}  # or its SDK tries again for an hour, uncounted
        if request.effort:
            options["reasoning"] = {"effort": request.effort}
        if self.name.startswith("anthropic/"):  # the others cache unasked
            options["cache_control"] = CACHED
        milliseconds = round(self.settings.request_seconds * 1000)
        model = self._init(max_tokens=request.reply_tokens, timeout=milliseconds, session_id=request.cache_key)
        return model.bind_tools(request.tools, **options | self.fields)


class Ollama(Provider):
    """Its own API can be told the context, which is otherwise too small and cut without a word."""

    @cached_property
    def profile(self) -> dict[str, Any]:
        return {"max_input_tokens": (self.settings.context_tokens or 24_576) * 4 // 3}

    def model(self, request: Request) -> Model:
        sizes = {"num_ctx": self.profile["max_input_tokens"], "num_predict": request.reply_tokens}
        return self._init(**sizes | self.fields).bind_tools(request.tools)


PROVIDERS: dict[str, type[Provider]] = {
    "anthropic": Anthropic,
    "deepseek": DeepSeek,
    "google_genai": Google,
    "ollama": Ollama,
    "openrouter": OpenRouter,
}


def provider_for(settings: ChatSettings, model: BaseChatModel | None = None) -> Provider:
    if model is not None:
        return Given(settings, model)
    prefix, colon, name = settings.model.partition(":")
    if colon:
        from langchain.chat_models.base import _BUILTIN_PROVIDERS  # LangChain has no public list

        if prefix == "openai":
            return OpenAI(settings, None, name)
        if prefix in _BUILTIN_PROVIDERS:
            return PROVIDERS.get(prefix, Provider)(settings, prefix, name)
    return OpenAI(settings, None, settings.model)  # names such as qwen3:8b hold colons of their own
