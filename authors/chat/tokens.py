"""Sizes in tokens, for when no server has counted them."""

CHARACTERS_PER_TOKEN = 2.5  # prose runs near 4, code near 3, and hex rows near 2
TOKENS_PER_PICTURE = 400


def tokens_in(text: str, pictures: int = 0) -> int:
    return round(len(text) / CHARACTERS_PER_TOKEN) + TOKENS_PER_PICTURE * pictures
