"""Games fetched by id into the user's cache, over the toolkit's routes and in its layout."""

import json
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from twin.games.folders import Listing, cache_dir
from twin.games.service import Service, ServiceError


def download(service: Service, listed: Listing) -> Listing:
    """A game's folder appears whole or not at all, so an interrupted or a parallel download does no harm."""
    folder = cache_dir() / "games" / listed.name / (listed.id.partition("-")[2].strip(".") or "latest")
    try:
        metadata = service.json(f"/api/games/{listed.name}") | {"date_downloaded": datetime.now(UTC).isoformat()}
        listing = Listing.of(metadata, folder)
    except (TypeError, ValueError) as error:
        raise ServiceError(f"its metadata is malformed: {error}") from error
    if listing.id != listed.id:
        raise ServiceError(f"{service.address} offers {listing.id} in its place")
    source = service.request(f"/api/games/{listing.id}/source").content
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache_dir()) as scratch:
        draft = Path(scratch, "game")
        draft.mkdir()
        (draft / f"{listing.class_name.lower()}.py").write_bytes(source)
        (draft / "metadata.json").write_text(json.dumps(metadata, indent=2))
        try:
            draft.rename(folder)
        except OSError:
            for file in sorted(draft.iterdir()):  # the folder is there: another process was quicker, or it is damaged
                file.replace(folder / file.name)
    return listing
