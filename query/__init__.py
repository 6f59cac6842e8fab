"""The public Python interface: `Memory`, what its methods return, and the errors they raise."""

from ..analysis.citations import Passage
from ..analysis.knowledge.shapes import Card, Claim, Entity, Evidence, KeptFile, Relation
from ..analysis.people.dossiers import Dossier
from ..analysis.search.evaluation import Evaluation
from ..analysis.search.hints import Hints
from ..analysis.search.hits import Hit, Hits
from ..analysis.search.skills import Skill
from ..curation.forgetting.erasure import Erasure
from ..quality.fixes.patching import Patch
from ..quality.review.claims import ClaimReview
from ..store.errors import ConflictError, MemlensError, UsageError
from ..store.journal.items import Receipt
from .findings import WhatIf
from .memory import Memory

__all__ = [
    "Card",
    "Claim",
    "ClaimReview",
    "ConflictError",
    "Dossier",
    "Entity",
    "Erasure",
    "Evaluation",
    "Evidence",
    "Hints",
    "Hit",
    "Hits",
    "KeptFile",
    "MemlensError",
    "Memory",
    "Passage",
    "Patch",
    "Receipt",
    "Relation",
    "Skill",
    "UsageError",
    "WhatIf",
]
