"""The addresses of the server."""

import mimetypes
import sys
import time
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict, Field

from durak_env import DurakError, Move, Rules, Suit
from durak_env.core import MAX_PLAYERS
from durak_env.drawing import cards, svg
from durak_experiments.table.picking import FileGame
from durak_experiments.table.session import GameSession, OpponentError, StaleError
from durak_experiments.table.web import replies
from durak_experiments.table.web.background import StoppedError, in_thread
from durak_experiments.table.web.lobby import MAX_UPLOAD, FullError, GoneError, Lobby
from durak_experiments.table.web.replies import Reply
from durak_experiments.table.web.review import Review

_STATUSES: dict[type, int] = {
    GoneError: 404,
    StaleError: 409,
    FullError: 429,
    OpponentError: 502,
    StoppedError: 503,
}

api = APIRouter(prefix="/api")


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class NewGame(_Body):
    rules: dict[str, Any] = {}
    opponents: list[str] = Field(min_length=1, max_length=MAX_PLAYERS - 1)
    replaces: str = ""
    series: str | None = None


class AtRevision(_Body):
    revision: int


class ChosenMove(AtRevision):
    move: str = Field(max_length=40)


class OtherGame(_Body):
    game: int


async def _lobby(request: Request) -> Lobby:
    return request.app.state.lobby


async def _session(key: str, request: Request) -> GameSession:
    return request.app.state.lobby.find(key, GameSession)


async def _upload(request: Request) -> bytes:
    return await request.body()


TheLobby = Annotated[Lobby, Depends(_lobby)]
TheSession = Annotated[GameSession, Depends(_session)]


@api.get("/offer")
def offer(lobby: TheLobby) -> Reply:
    return replies.offer(lobby)


@api.get("/deck")
def deck() -> Reply:
    figures = [cards.back(), *map(cards.face, Rules(deck=52).cards), *map(cards.pip, Suit)]
    return {figure.name: svg.document(figure) for figure in figures}


@api.post("/games")
def deal(body: NewGame, lobby: TheLobby) -> Reply:
    key = lobby.deal(body.rules, body.opponents, body.replaces, body.series)
    return replies.game(key, lobby.find(key, GameSession), lobby)


@api.get("/games/{key}")
def look(key: str, session: TheSession, lobby: TheLobby) -> Reply:
    return replies.game(key, session, lobby)


@api.post("/games/{key}/move")
def move(key: str, body: ChosenMove, session: TheSession, lobby: TheLobby) -> Reply:
    session.play(Move.parse(body.move), body.revision)
    return replies.game(key, session, lobby)


@api.post("/games/{key}/advance")
async def advance(key: str, body: AtRevision, session: TheSession, lobby: TheLobby) -> Reply:
    await in_thread(session.advance, body.revision)
    return replies.game(key, session, lobby)


@api.post("/games/{key}/undo")
def undo(key: str, body: AtRevision, session: TheSession, lobby: TheLobby) -> Reply:
    session.undo(body.revision)
    return replies.game(key, session, lobby)


@api.post("/games/{key}/next")
def deal_next(key: str, body: AtRevision, session: TheSession, lobby: TheLobby) -> Reply:
    session.deal_next(lobby.episodes, body.revision)
    return replies.game(key, session, lobby)


@api.get("/games/{key}/hint")
async def hint(revision: int, session: TheSession) -> Reply:
    return {"moves": [ranked.to_dict() for ranked in await in_thread(session.hint, revision)]}


@api.get("/games/{key}/belief")
async def belief(session: TheSession) -> Reply:
    believed = await in_thread(session.belief)
    return {"cards": {str(card): chances for card, chances in believed.items()}}


@api.get("/games/{key}/record")
def download(session: TheSession) -> Response:
    line, name = session.finished_record().to_line(), time.strftime("durak-%Y%m%d-%H%M%S.jsonl")
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(line, headers=headers, media_type="application/jsonl")


@api.post("/games/{key}/review")
def review_game(key: str, lobby: TheLobby) -> Reply:
    return {"key": lobby.review_played(key)}


@api.post("/reviews")
def upload(
    content: Annotated[bytes, Depends(_upload)],
    lobby: TheLobby,
    game: int = 1,
    name: str | None = None,
    replaces: str = "",
) -> Reply:
    return {"key": lobby.review(FileGame(content, game, name, MAX_UPLOAD), replaces)}


@api.post("/reviews/{key}/another")
def review_another(key: str, body: OtherGame, lobby: TheLobby) -> Reply:
    return {"key": lobby.review_another(key, body.game)}


@api.get("/reviews/{key}")
def frame(key: str, lobby: TheLobby, at: int = 0, seat: int | None = None) -> Reply:
    return replies.frame(key, lobby.find(key, Review), at, seat)


@api.get("/reviews/{key}/analysis")
async def analysis(key: str, lobby: TheLobby) -> Reply:
    return await in_thread(replies.analysis, lobby.find(key, Review))


async def _refuse(request: Request, error: Exception) -> Response:
    message = str(error)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        message = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    elif isinstance(error, OpponentError):
        print(f"durak: error: {message}", file=sys.stderr)
        message = "an opponent failed to move; the terminal that runs the server says why"
    return JSONResponse({"error": message[:600]}, _STATUSES.get(type(error), 422))


def make_app(lobby: Lobby) -> FastAPI:
    # FastAPI's own documentation pages would load scripts from the internet.
    app = FastAPI(openapi_url=None)
    app.state.lobby = lobby
    app.include_router(api)
    app.add_exception_handler(DurakError, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse)
    # The Windows registry may call scripts plain text, and a browser will not run such a module.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app
