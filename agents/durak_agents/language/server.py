"""`llm:model=NAME,url=URL`: a `TextAgent` over the OpenAI-compatible chat API."""

import copy
import os
import re
from typing import Any
from urllib.parse import urlsplit

from durak_agents.external.conversation import BotError
from durak_agents.language.agent import RETRIES, Messages, Reply, TextAgent
from durak_env import MissingExtraError, SettingError, checks
from durak_env.pickling import pickled

NAME = "llm"
# They say how the model is reached, and not who plays, so a resumed run may change them.
CONNECTION = ("key_env", "timeout", "server_retries")

# The client adds headers from OPENAI_* variables, which are not meant for just any server.
_HEADERS = ("host", "accept", "accept-encoding", "content-length", "content-type", "user-agent")
_SHOWN = 300  # characters of a server's complaint


@pickled
class LlmAgent(TextAgent):
    """Asks for the `model` at `url`, with the key in the environment variable `key_env`, if any.

    The client tries again up to `server_retries` times if the server cannot be reached, is silent
    for `timeout` seconds, or answers 408, 409, 429 or 5xx. The last four are sent as given.
    """

    def __init__(
        self,
        model: str | None = None,
        url: str | None = None,
        key_env: str | None = None,
        retries: int = RETRIES,
        server_retries: int = 6,
        timeout: float = 600,
        temperature: float | None = None,
        max_tokens: int | None = None,
        max_completion_tokens: int | None = None,
        reasoning_effort: str | None = None,
    ) -> None:
        if not (isinstance(model, str) and isinstance(url, str)):
            raise SettingError(
                f"{NAME} needs a model and a url, as in "
                f"{NAME}:model=NAME,url=http://127.0.0.1:8080/v1"
            )
        sent = {
            "model": model,
            "temperature": temperature and checks.number("temperature", temperature, 0, 100),
            "reasoning_effort": reasoning_effort,
        }
        limits = {"max_tokens": max_tokens, "max_completion_tokens": max_completion_tokens}
        for name, limit in limits.items():
            sent[name] = None if limit is None else checks.integer(name, limit, 1, 10**9)
        self._server = _ChatServer(
            _checked_url(url),
            key_env,
            {name: value for name, value in sent.items() if value is not None},
            timeout=checks.number("timeout", timeout, 0.001, 86_400),
            max_retries=checks.integer("server_retries", server_retries, 0, 1000),
        )
        super().__init__(self._server, retries, f"{NAME}:model={model}")

    def identity(self) -> dict[str, Any]:
        return {}  # Its name says it all.

    def close(self) -> None:
        """Close the connections. They open again if it is asked for another move."""
        self._server.close()

    def __deepcopy__(self, memo: dict[int, Any]) -> TextAgent:
        twin: Any = super().__deepcopy__(memo)
        vars(twin)["_ask"] = vars(twin)["_server"] = copy.copy(self._server)  # to close by itself
        return twin


@pickled
class _ChatServer:
    def __init__(self, url: str, key_env: str | None, sent: dict[str, Any], **limits: Any) -> None:
        self._url, self._key_env, self._sent, self._limits = url, key_env, sent, limits
        self._client: Any = None
        _openai()
        self._key()

    def _key(self) -> str:
        """It is read when needed, so that no copy or pickle holds it. Errors show no value."""
        if self._key_env is None:
            return ""
        key = os.environ.get(str(self._key_env), "").strip()
        if not re.fullmatch(r"[\w.~+/=:-]+", key, re.ASCII):
            raise SettingError(
                "key_env must be the name of an environment variable that holds the key, as in "
                "key_env=OPENAI_API_KEY; the one given is not set, or holds something else"
            )
        return key

    def __call__(self, messages: Messages) -> Reply:
        openai, key = _openai(), self._key()
        self._client = self._client or self._connect()
        try:
            raw = self._client.chat.completions.with_raw_response.create(
                messages=messages, **self._sent
            )
            answer = raw.http_response.json()
            choice, usage = answer["choices"][0], answer.get("usage") or {}
            # Half of a character could not be sent back with the next question.
            text = (choice["message"].get("content") or "").encode(errors="replace").decode()
            reply = Reply(_without(key, text))
            reply.is_cut_off = choice.get("finish_reason") == "length"
            reply.counts = {
                "cut_off": 0,
                "prompt_tokens": int(usage.get("prompt_tokens") or 0),
                "completion_tokens": int(usage.get("completion_tokens") or 0),
                "server_retries": raw.retries_taken,
            }
            return reply
        except openai.APIStatusError as error:
            said = _without(key, error.response.text)[:_SHOWN]
            problem = f"answered with status {error.status_code}: {said!r}"
        except openai.APITimeoutError:
            problem = f"gave no answer in time (timeout={self._limits['timeout']:g})"
        except openai.APIError:
            problem = "cannot be reached"
        except (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError):
            problem = "answered with something other than a chat completion"
        # Raised out here, it has no link to the client's error, whose request holds the key.
        raise BotError(f"got no reply: the server at {self._url} {problem}")

    def _connect(self) -> Any:
        def own_headers(request: Any) -> None:
            for name in set(request.headers) - set(_HEADERS):
                if not name.startswith("x-stainless-"):  # The client reads its own back.
                    del request.headers[name]
            if key := self._key():
                request.headers["authorization"] = f"Bearer {key}"

        hooks, openai = {"request": [own_headers]}, _openai()
        # A redirect could take the key to another host.
        http = openai.DefaultHttpxClient(event_hooks=hooks, follow_redirects=False)
        return openai.OpenAI(base_url=self._url, api_key="unused", http_client=http, **self._limits)

    def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            client.close()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_client": None}


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or re.search(r"[@?#\s]", url) or not url.isprintable():
        raise SettingError(
            "url must be like http://127.0.0.1:8080/v1, with no password or query, since results "
            "show it; name the variable that holds a key with key_env=NAME"
        )
    return url


def _without(key: str, text: str) -> str:
    """A server may quote the key back, with its slashes escaped for JSON."""
    return re.sub(re.escape(key).replace("/", r"\\?/") or "$^.", "[key]", text)


def _openai() -> Any:
    try:
        import openai
    except ImportError as error:
        raise MissingExtraError.naming("llm", "an llm: agent") from error
    return openai
