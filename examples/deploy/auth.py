"""Says who is calling. Twin then keeps each run to its owner, and this file does the same for threads."""

import json
import os
from hmac import compare_digest

from langgraph_sdk import Auth

auth = Auth()


@auth.authenticate
async def by_key(headers: dict[bytes, bytes]) -> str:
    for key, user in json.loads(os.environ["API_KEYS"]).items():
        if compare_digest(key.encode(), headers.get(b"x-api-key", b"")):
            return user
    raise Auth.exceptions.HTTPException(401, "unknown key")


@auth.on
async def own_only(ctx: Auth.types.AuthContext, value: dict) -> dict:
    mark = {"owner": ctx.user.identity}
    value.setdefault("metadata", {}).update(mark)
    return mark
