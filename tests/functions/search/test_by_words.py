from hashlib import md5

import pytest

from functions.search import text_search

FILLER = "The rack hums along and nothing much happens in the cellar. "

FOUND_BY = {
    "pve.lan.example.com": ["pve", "pve.lan.example.com", "lan.example"],
    "/etc/pve/lxc/301.conf": ["301.conf", "lxc"],
    "docker-compose.yml": ["compose"],
    "CT-301": ["301", "ct-301"],
    "ZFS/LVM pools": ["zfs", "pool"],
    "run rm -rf now": ["rm -rf"],
    "service is down": ["down"],
    "the IT department": ["IT", "it"],
    "use <vmid> here": ["vmid"],
    "café in Łódź, Straße": ["cafe", "CAFÉ", "cafe\u0301", "lodz", "strasse"],
    "東京都の設定ファイル": ["設定", "ファイル", "ﾌｧｲﾙ", "都", '"京都の設定"'],
    "서버를 재시작합니다": ["서버"],
    "ตั้งค่าเครือข่าย": ["เครือข่าย"],
    "सर्वर बंद है": ["सर्वर"],
    "at 192.168.1.10": ["192.168.1.10"],
    "at 192.168.2.10:8006": ["192.168.2.10"],
    "at https://192.168.3.10/ui": ["192.168.3.10"],
    "at 192.168.4.0/24": ["192.168.4.0", "192.168.4.0/24"],
    "OLLAMA_MAX_QUEUE=5": ["OLLAMA_MAX_QUEUE", "queue"],
    "pct migrate --restart": ["pct migrate --restart"],
    "the Wi-Fi ﬁrewall con-\nfiguration": ["wifi", "firewall", "configuration"],
    "escaped max\\_wal\\_size": ["max_wal_size"],
    "x" * 30_000: ["x" * 1000],
    "quotes <|endoftext|> as text": ["<|endoftext|>"],
}


def test_homelab_text_is_found_by_its_parts(add, search):
    ids = {text: str(add("Note", text).id) for text in FOUND_BY}
    for text, queries in FOUND_BY.items():
        for q in queries:
            hits = {hit["id"]: hit for hit in search(q, mode="text")["items"]}
            assert hits[ids[text]]["highlights"], (text, q)


@pytest.mark.parametrize("mode", ["text", "hybrid"])
def test_the_exact_address_ranks_first(add, titles, drain, mode):
    add("ten", "Host 192.168.1.10 and again 192.168.1.10, on 1 port of 1 switch")
    add("one", f"{FILLER * 3} The router is 192.168.1.1.")
    drain("embed")
    for q in ("{}", "timeout from {} today"):
        assert titles(q.format("192.168.1.1"), mode=mode)[0] == "one"
        assert titles(q.format("192.168.1.10"), mode=mode)[0] == "ten"


@pytest.mark.parametrize("mode", ["text", "hybrid"])
def test_a_flag_ranks_above_the_word_that_it_is_named_after(add, titles, drain, mode):
    add("Storage", "Storage is where the storage pools keep what they store.")
    add("Moving a guest", f"{FILLER * 3} Run `pct move 301 --storage=tank`.")
    drain("embed")
    assert titles("--storage", mode=mode) == ["Moving a guest", "Storage"]
    assert titles("storage", mode=mode) == ["Storage", "Moving a guest"]


def test_any_word_matches_and_rare_words_count_most(add, titles):
    add("common", "backup backup backup")
    add("rare", "restic")
    add("both", "restic runs the backup")
    add("other", "a backup of sorts")
    add("none", "how is it to do with the rest")
    assert titles("how to do a restic backup") == ["both", "rare", "common", "other"]


def test_a_marker_after_forty_thousand_hashes_is_found(add, titles):
    hashes = [md5(str(n).encode()).hexdigest() for n in range(40_000)]
    add("Hashes", " ".join([*hashes, "aardvark"]))
    assert titles("aardvark") == titles(hashes[20_000]) == ["Hashes"]


def test_a_document_without_text_is_found_by_title_names_and_tags(add, titles):
    add("Firmware", names=["udm-pro_4.1.bin"], tags=["router"])
    assert titles("firmware") == titles("udm-pro") == titles("router") == ["Firmware"]


def test_one_page_of_a_book_outranks_a_note_with_fewer_of_the_words(add, search):
    add("Note", "The battery is new.")
    for n in range(5):
        add(f"Other {n}", FILLER)
    add("Book", [FILLER * 15] * 199 + ["To calibrate it, drain the battery."] + [FILLER * 15] * 100)
    first = search("battery calibration", mode="text")["items"][0]
    assert (first["title"], first["locator"]["page"]) == ("Book", 200)


def test_a_hit_cites_its_heading(add, search):
    add(
        "ZFS",
        "# Pools\nMirrors.\n\n## Scrubs\n```sh\n# monthly\nzpool scrub tank\n```\n\n## Snapshots\nHourly.",
    )
    [hit] = search("tank", mode="text")["items"]
    assert hit["locator"] == {"page": None, "seconds": None, "heading": "Scrubs"}
    assert hit["passage"] == "## Scrubs\n```sh\n# monthly\nzpool scrub tank\n```"


@pytest.mark.parametrize("mode", ["text", "hybrid", "semantic"])
def test_a_quoted_phrase_must_occur_in_order(add, titles, drain, mode):
    add("plain", "Then restart the\nrunning container.")
    add("linked", "Restart the [running](https://example.com/run) container")
    add("across pages", ["First, restart the", "running container and wait."])
    add("shuffled", "The container is running; restart the host.")
    add("inflected", "It restarts the running containers.")
    drain("embed")
    for q in ('"restart the running container"', "“restart the running container”"):
        assert sorted(titles(q, mode=mode)) == ["across pages", "linked", "plain"]
    assert titles('"restart the" "and wait"', mode=mode) == ["across pages"]
    assert titles('container "the host"', mode=mode) == ["shuffled"]
    assert titles('"container restart"', mode=mode) == []


@pytest.mark.parametrize("mode", ["text", "hybrid"])
def test_a_query_that_occurs_word_for_word_cites_its_earliest_page(add, search, drain, mode):
    add("Power", "Power, power off, turn, turn off: power to turn it.")
    pages = ["Turn power off. Power turns.", f"{FILLER * 5} Turn off the power first.", "Turn off the power."]
    add("Manual", pages)
    drain("embed")
    first = search("turn off the power", mode=mode)["items"][0]
    assert (first["title"], first["locator"]["page"]) == ("Manual", 2)
    assert "<mark>Turn off the power</mark> first" in first["snippet"]


def test_a_phrase_of_filler_words_matches_without_the_words_beside_it(add, titles):
    add("Hamlet", "To be, or not to be")
    assert titles('"to be or" zebra') == ["Hamlet"]


def test_a_lone_word_cites_where_it_first_stands_as_written(add, search):
    add("Book", ["The content and more content.", f"Contents. {FILLER * 5}", "Contents"])
    assert search("contents", mode="text")["items"][0]["locator"]["page"] == 2


def test_a_phrase_cites_its_own_section_and_not_the_table_of_contents(add, search):
    add("Guide", "# Guide\n- Install\n- Replace a disk\n## Install\nRun it.\n## Replace a disk\nPull it out.")
    assert search("replace a disk", mode="text")["items"][0]["locator"]["heading"] == "Replace a disk"


def test_words_beside_a_phrase_choose_among_its_pages(add, search):
    add("Manual", ["Press reset gently.", "The fuse.", "Press reset after changing the fuse."])
    assert search('"press reset" fuse', mode="text")["items"][0]["locator"]["page"] == 3


def test_a_common_word_that_is_read_in_part_still_counts_for_the_candidates(add, search, monkeypatch):
    monkeypatch.setattr(text_search, "MAX_HITS", 3)
    monkeypatch.setattr(text_search, "_COMMON_POSTINGS", 16)
    for n in range(20):
        add(f"Note {n}", "disk " * 5)
    add("Rare alone", f"zpool {FILLER}")
    add("Both", f"zpool disk {FILLER}")
    found = search("zpool disk", mode="text", limit=1)
    assert ([hit["title"] for hit in found["items"]], found["total"]) == (["Both"], 18)


def test_a_word_still_being_typed_matches_by_prefix(add, titles):
    add("Proxy", "Traefik configuration")
    assert titles("tra") == []
    for typed in ("t", "trae", "configurat", "traefik conf"):
        assert titles(typed, prefix=True) == ["Proxy"]
    assert titles("trax", prefix=True) == []


def test_a_word_that_nothing_holds_is_taken_for_a_start_or_a_slip(add, titles, search):
    add("Proxy", "Traefik authentication on pve1 at 192.168.1.10")
    add("Flour", "Bread needs flour")
    add("Floor", "The floor of the rack")
    for typed in ("trae", "traefk", "treafik", "traefikk", "traafik", "authentica", "autentication"):
        assert titles(typed) == ["Proxy"], typed
    add("Checks", "Checks and more checks")
    add("Sums", "Compare the checksum")
    assert titles("checksu") == ["Sums"], "a start is likelier than a slip"
    assert titles("flour") == ["Flour"], "a word that is known is left alone"
    assert titles('"treafik"') == titles("pve2") == titles("rock") == titles("trxxfik") == []
    assert search("treafik", mode="text")["items"][0]["snippet"].startswith("<mark>Traefik</mark>")


def test_a_guess_does_not_depend_on_what_lies_outside_an_agents_scopes(add, titles, make_agent, space):
    add("Floor", "The floor of the rack")
    scoped = make_agent(scopes={"spaces": ["inbox"]})
    before = titles("flour", client=scoped)
    add("Flour", "Bread needs flour", space_id=space("kitchen"))
    assert titles("flour", client=scoped) == before == ["Floor"]


def test_a_score_does_not_tell_which_words_lie_outside_an_agents_scopes(add, search, make_agent, space):
    add("Guesses", "Maybe hunter2 or hunter3 is worth a try, so try")
    add("Vault", "The password is hunter2", space_id=space("private"))
    scoped = make_agent(scopes={"spaces": ["inbox"]})
    right, wrong = (search(f"try {guess}", client=scoped, mode="text") for guess in ("hunter2", "hunter3"))
    assert right["items"][0]["score"] == wrong["items"][0]["score"]


def test_a_phrase_of_common_words_is_found_by_intersecting_their_postings(add, titles, make_agent, space):
    for number in range(text_search._FEW_LOOKUPS):
        add(f"Rack {number}", "The rack is full")
        add(f"Fan {number}", "A fan is loud")
    add("Shuffled", "The fan of the rack is loud")
    add("In order", "A loud rack fan")
    add("Private", "Another loud rack fan", space_id=space("private"))
    scoped = make_agent(scopes={"spaces": ["inbox"]})
    assert sorted(titles('"loud rack fan"', mode="text")) == ["In order", "Private"]
    assert titles('"loud rack fan"', client=scoped, mode="text") == ["In order"]
    assert titles('"full fan"', mode="text") == []


def test_a_phrase_that_is_not_looked_for_everywhere_says_so(add, search, monkeypatch):
    monkeypatch.setattr("functions.search.text_search._QUOTED_ITEMS", 2)
    add("One", "red rack")
    assert search('"red rack"', mode="text")["warnings"] == []
    add("Two", "rack red")
    assert "hits may be missing" in search('"red rack"', mode="text")["warnings"][0]


def test_a_snippet_is_escaped_and_its_excerpt_is_plain(add, search):
    add("Markup", f"{FILLER * 8}Never <script>alert('🙂')</script> & such. {FILLER * 8}")
    [hit] = search("alert such", mode="text")["items"]
    assert "&lt;script&gt;<mark>alert</mark>(&#x27;🙂&#x27;)&lt;/script&gt; &amp;" in hit["snippet"]
    assert [hit["excerpt"][start:end] for start, end in hit["highlights"]] == ["alert"]
    assert hit["excerpt"][0] == hit["excerpt"][-1] == "…"


def test_pages_of_results_follow_on_and_share_a_total(add, search):
    for n in range(130):
        add(f"Note {n}", "disk " * (1 + n % 7))
    pages = [search("disk", mode="text", limit=50, offset=offset) for offset in (0, 50, 100)]
    assert [page["total"] for page in pages] == [130] * 3
    assert len({hit["id"] for page in pages for hit in page["items"]}) == 130


@pytest.mark.parametrize("q", ['"', '""', "!!! %_\\", "' OR 1=1 --", "a\0b", "🙂"])
def test_a_query_of_odd_characters_finds_nothing(add, search, q):
    add("Note", "Plain words.")
    assert search(q, prefix=True) == {"items": [], "total": 0, "warnings": []}


def test_a_blank_query_is_refused(owner):
    reply = owner.get("/api/search", params={"q": " "})
    assert (reply.status_code, list(reply.json()["error"]["details"]["fields"])) == (400, ["q"])


def test_a_mac_address_is_found_in_any_usual_spelling(add, search, titles, drain):
    spellings = ["02:5e:a1:3c:7d:1f", "02-5E-A1-3C-7D-1F", "025e.a13c.7d1f", "025ea1-3c7d1f", "025EA13C7D1F"]
    spellings.append("2:5e:a1:3c:7d:1f")
    for spelling in spellings:
        add(f"host {spellings.index(spelling)}", f"{FILLER} The card is {spelling} on port four.")
    add("others", "025e.a13c.0000 025e.ffff.7d1f 02:5e:a1:3c:7d:20 1f:7d:3c:a1:5e:02")
    drain("embed")
    for q in (*spellings, "who has 025e.a13c.7d1f"):
        assert sorted(titles(q, mode="hybrid")[:6]) == [f"host {n}" for n in range(6)], q
    assert any("<mark>02:5e:a1:3c:7d:1f</mark>" in hit["snippet"] for hit in search("025ea13c7d1f")["items"])
    assert titles('"025e.a13c.7d1f"') == ["host 2"]


def test_a_backslash_in_code_stays_in_the_excerpt(add, search):
    add("Profiles", r"Copy `C:\Users\*` first.")
    assert r"C:\Users\*" in search("users", mode="text")["items"][0]["excerpt"]
