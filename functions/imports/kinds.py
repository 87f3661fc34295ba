"""Every kind of import. An importer is loaded only when it runs, so that the command line starts fast."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functions.imports.run import Run


@dataclass(frozen=True)
class ImportKind:
    label: str
    source: str
    """What to give it, in the user's words."""
    importer: str
    """`module:function`, below `functions`."""
    server: bool = False
    """The source may be a server's address."""
    credentials: tuple[str, ...] = ()
    """The environment variables that it reads to sign in there."""
    options: tuple[str, ...] = ()
    """Those of `no_fetch`, `map` and `base_url` that it uses, and its own names for `--set`."""
    upload_masker: str | None = None
    """`module:function` that makes a copy of an upload without its secrets, which is stored in its place."""

    @property
    def settable(self) -> list[str]:
        return [name for name in self.options if name not in ("no_fetch", "map", "base_url")]

    def load_importer(self) -> Callable[["Run"], None]:
        importer: Callable[[Run], None] = _load_function(self.importer)
        return importer

    def load_upload_masker(self) -> Callable[[Path, Path], bytes] | None:
        return _load_function(self.upload_masker) if self.upload_masker else None


def _load_function(name: str) -> Any:
    module, _, function = name.partition(":")
    return getattr(import_module(f"functions.{module}"), function)


KINDS = {
    "bookmarks": ImportKind(
        "Bookmarks and tabs",
        "An export from a browser, OneTab, Pocket, Instapaper, Raindrop, Pinboard, Linkwarden or Karakeep, "
        "or a list of URLs",
        "imports.bookmarks.importer:import_bookmarks",
        options=("no_fetch", "map", "dates", "encoding"),
    ),
    "markdown": ImportKind(
        "Markdown and Obsidian",
        "A folder of notes, or one note",
        "imports.wikis.notes:import_markdown",
        options=("folders",),
    ),
    "karakeep": ImportKind(
        "Karakeep",
        "The server's address, its data folder, or db.db",
        "imports.karakeep.importer:import_karakeep",
        server=True,
        credentials=("KARAKEEP_API_KEY",),
        options=("no_fetch", "user", "assets"),
    ),
    "bookstack": ImportKind(
        "BookStack",
        "The server's address, a mysql:// URL, or a ZIP export",
        "imports.wikis.bookstack.importer:import_bookstack",
        server=True,
        credentials=("BOOKSTACK_TOKEN_ID", "BOOKSTACK_TOKEN_SECRET", "BOOKSTACK_DB_PASSWORD"),
        options=("base_url", "files", "drafts"),
    ),
    "plans": ImportKind(
        "Plans", "A folder of Markdown plans", "imports.wikis.notes:import_plans", options=("project",)
    ),
    "memory": ImportKind("Memory", "A memory folder, such as Claude Code's", "mirror.importer:import_memory"),
    "claude-code": ImportKind(
        "Claude Code",
        "Its saved conversations: the folder ~/.claude/projects, a folder in it, or one .jsonl file",
        "imports.claude_code.importer:import_claude_code",
        upload_masker="imports.claude_code.upload:mask_upload",
    ),
    "feeds": ImportKind(
        "Feeds",
        "An OPML file, or a saved RSS, Atom or JSON feed",
        "imports.feeds.importer:import_feeds",
        options=("no_fetch",),
    ),
    "void1-sqlite": ImportKind(
        "Void 1.x database", "Its SQLite file", "imports.void1.database:import_sqlite", options=("map",)
    ),
    "void1-schemas": ImportKind(
        "Void 1.x services",
        "A folder with a YAML file for each service",
        "imports.void1.services:import_schemas",
        options=("map",),
    ),
    "void1-personas": ImportKind(
        "Void 1.x personas",
        "A folder with a folder of Markdown files for each agent",
        "imports.void1.personas:import_personas",
        options=("map",),
    ),
    "gatus": ImportKind(
        "Gatus", "Its YAML file, or a folder of them", "imports.monitors.importers:import_gatus_files"
    ),
    "kuma": ImportKind(
        "Uptime Kuma",
        "kuma.db, its data folder, or the JSON backup of 1.x",
        "imports.monitors.importers:import_kuma_file",
    ),
}
