"""Scores the candidates of the text search and the semantic search with both."""

from functions.search import ranking
from functions.search.models import Fusion
from functions.search.query_embedding import StartedSearch
from functions.search.scored_items import ScoredItems
from functions.search.semantic_search import SemanticSearch
from functions.search.text_search import TextCandidates, TextSearch
from shared.db import Db


def candidate_count(wanted: int) -> int:
    """Return how many candidates the text search and the semantic search each supply."""
    return wanted + min(2 * wanted + 10, 100)


def score_hybrid(
    db: Db,
    words: TextSearch,
    candidates: TextCandidates,
    by_meaning: StartedSearch,
    fusion: Fusion,
) -> ScoredItems:
    matches = words.score_items({*candidates.promising, *candidates.exact})
    cosines = {}
    if meaning := by_meaning.embedded().meaning:
        # The vector index takes longest, so the text's candidates are scored before waiting for it.
        of_matches = meaning.item_cosines(db, matches)
        near = by_meaning.nearest()
        matches |= words.score_items(near.keys() - matches.keys())
        cosines = meaning.drop_unrelated(near, matches) | of_matches
    text = {key: match.score for key, match in matches.items()}
    fused = ranking.fuse_scores(text, meaning.normalise_cosines(cosines) if meaning else {}, fusion)
    total = max(candidates.total, len(matches)) + len(cosines.keys() - matches.keys())
    scores = ranking.boost_exact_matches(fused, candidates.exact)
    return ScoredItems(scores, total, meaning, cosines, matches, words.query)


def score_by_meaning(words: TextSearch, meaning: SemanticSearch, near: dict[int, float]) -> ScoredItems:
    matches = words.score_items(near)
    near = meaning.drop_unrelated(near, matches)
    return ScoredItems(near, len(near), meaning, near, matches if words.query.quoted else {}, words.query)
