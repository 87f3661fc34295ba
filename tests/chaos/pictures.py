"""Articles with pictures, which Void fetches, stores and reads after their text."""

import time

from tests.support.api import ok
from tests.support.pictures import picture
from tests.support.website import Reply

_LETTERING = ("Mirror of two disks", "Spare in the drawer")


class Pictures:
    PROMISE = "Each picture is kept whole, and read"

    def __init__(self, lab, load):
        self._site, self._load, self._owner = lab.site, load, load.clients[0]
        self._articles, self._pictures = {}, {}
        self._site.serve("/picture.png", self._serve_picture)

    def work(self, dice):
        word = self._load.word()
        names = [f"{word}-{number}" for number in range(len(_LETTERING))]
        for name, lettering in zip(names, _LETTERING, strict=True):
            # The word makes each file different, so that no earlier copy can stand in for it.
            self._pictures[name] = picture(f"{lettering}\n{word}")
        figures = "".join(f'<p>{self._load.note(word)}</p><img src="/picture.png?{it}">' for it in names)
        page = f"<html><head><title>{word}</title></head><body><article>{figures}</article></body></html>"
        if ref := self._load.capture_page(dice, word, page.encode()):
            self._articles[ref["id"]] = names

    def _serve_picture(self, request):
        return Reply(_in_halves(self._pictures[request.path.partition("?")[2]]), content_type="image/png")

    def undone(self):
        return []

    def breaches(self):
        for ref, names in self._articles.items():
            listed = ok(self._owner.get(path := f"/api/refs/{ref}/pictures"))
            found = [it for it in listed["items"] if it["role"] == "article"]
            if (listed["state"], len(found)) != ("done", len(names)):
                yield f"The pictures {names} are {listed['state']}, and {len(found)} are listed."
                continue
            for name, lettering, kept in zip(names, _LETTERING, found, strict=True):
                if not kept["sha256"]:
                    yield f"Picture {name} was not kept: {kept['problem']}"
                elif self._owner.get(f"{path}/{kept['sha256']}").content != self._pictures[name]:
                    yield f"The file of picture {name} is not what was served."
                elif lettering not in (kept["text"] or ""):
                    yield f"Picture {name} was read as {kept['text']!r}."
            if not self._owner.get(f"/api/refs/{ref}/card/cover").is_success:
                yield f"The article with the pictures {names} has no cover."
        if not self._articles:
            yield "No article with pictures was acknowledged at all."

    def figures(self):
        return {"Pictures": sum(map(len, self._articles.values()))}


def _in_halves(content):
    """Send a file with a pause in its middle, for a fault to find it half there."""
    yield content[: len(content) // 2]
    time.sleep(0.5)
    yield content[len(content) // 2 :]
