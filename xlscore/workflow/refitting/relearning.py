"""Learning a card from the one before it, so that only what the analyst changed changes.

Held-out figures stay honest because each fold goes through the same history as the card does. A fold's first card chose
its characteristics and bins from that fold's rows alone. The workbook keeps those cards, and a refit makes the
analyst's change to each of them. So no fold sees a bin that was cut with its held-out outcomes, and none chooses again
what it has chosen already. A fold whose card is not at hand starts afresh.
"""

import base64
import hashlib
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from xlscore.errors import Note, Place
from xlscore.model.base import Model
from xlscore.model.bins import Characteristic
from xlscore.model.load import model_from_text
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options, unused_options
from xlscore.sample.sample import Sample
from xlscore.sample.segment import Segment
from xlscore.table.text import fold
from xlscore.training.bins.coarse import characteristics_of
from xlscore.training.holding.bins import with_spare_bin, without_spare_bin
from xlscore.training.holding.scale import Scale
from xlscore.training.rejects import Inference
from xlscore.training.scale.cutoff import best_cutoff, chosen_cutoff
from xlscore.training.segments import loans_of
from xlscore.training.trained import Trained
from xlscore.workflow.making.learning import Learning
from xlscore.workflow.making.record import completed
from xlscore.workflow.refitting.reclassing import Change, changed_characteristics

MEMORY, UNLIMITED = "memory", "unlimited"
"""Topics in a card's record: the packed `Memory`, and the cut-off before a limit on the approval or the bad rate."""

_MOST_BYTES, _MOST_PACKED = 20_000_000, 300_000
_NEVER_ON = "it is not on the card that this one came from"


@dataclass
class Memory:
    """What a workbook keeps of a fit, so that the next need not do it again."""

    parts: dict[str, str] = field(default_factory=dict)
    """The JSON of each card that was learned from a part of the loans, by `_key` of that part."""
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)

    def packed(self) -> str:
        notes = [[x.message, x.level] for x in self.notes]
        content = json.dumps([dict(sorted(self.parts.items())), self.left_out, notes])
        packed = base64.b64encode(zlib.compress(content.encode(), 9)).decode()
        return replace(self, parts={}).packed() if self.parts and len(packed) > _MOST_PACKED else packed

    @classmethod
    def of(cls, card: Scorecard) -> "Memory":
        """Empty if the card has none, or a damaged one."""
        try:
            packed = base64.b64decode(card.record.figures[MEMORY])
            parts, left_out, notes = json.loads(zlib.decompressobj().decompress(packed, _MOST_BYTES))
            return cls(dict(parts), dict(left_out), [Note(message, None, level) for message, level in notes])
        except (LookupError, ValueError, TypeError, zlib.error):
            return cls()


@dataclass(frozen=True, eq=False)
class Relearning(Learning):
    """It gives free cards, to which pins are added afterwards."""

    card: Scorecard | None = None
    """The free card to start from. With none, all is chosen afresh."""
    change: Change = field(default_factory=Change)
    inherited: frozenset[str] = frozenset()
    """Its characteristics whose bins were cut on other loans, and so may be given to a fold."""
    scale: Scale | None = None
    memory: Memory = field(default_factory=Memory)
    learned: dict[tuple[str, str], Scorecard] = field(default_factory=dict)
    """The cards of this fit's parts, by method and key."""

    def afresh(self) -> "Relearning":
        """Its folds are remembered too, and go through the same changes."""
        return replace(self, inherited=frozenset())

    def train(
        self, sample: Sample, options: Options, characteristics: Sequence[Characteristic] | None = None
    ) -> tuple[Trained, Inference | None]:
        """For the whole table."""
        if self.card is None or characteristics:
            return self._plainly(sample, options, characteristics)
        trained, inference = self._renewed(self.card, self.change, sample, options)
        assert isinstance(trained.model, Scorecard)
        # Where the card was kept, its sheet on the refused is drawn again.
        if self.rejects and inference is None:
            inference = self._plainly(sample, options, trained.model.characteristics)[1]
            inference = inference and replace(inference, card=trained.model)
        others = list(_not_on(trained.model, sample))
        reasons = self.memory.left_out | dict(trained.left_out)
        titles = (x.title(p.name) if x else p.name for x, loans in others for p in loans.predictors)
        notes = (*unused_options(options, str(options.method)), *trained.notes)
        return replace(
            trained,
            notes=tuple(dict.fromkeys(notes)),
            left_out={title: reasons.get(title, _NEVER_ON) for title in titles},
            candidates=lambda: tuple(
                item.only_for(segment) if segment else item
                for segment, loans in others
                for item in characteristics_of(loans, options)
            ),
            is_fixed=False,
        ), inference

    def __call__(
        self, sample: Sample, options: Options, characteristics: Sequence[Characteristic] | None = None
    ) -> Model:
        options = replace(options, grades=None, rule=(), points={}, cutoff=None)
        if characteristics:
            return self._plainly(sample, options, characteristics)[0].model
        key = _key(sample, with_rejects=bool(self.rejects))
        earlier, change = self._start_of(key, _key(sample, with_rejects=not self.rejects))
        trained = (
            self._renewed(earlier, change, sample, options) if earlier else self._plainly(sample, options)
        )
        model = trained[0].model
        if isinstance(model, Scorecard):
            self.learned[model.method, key] = model
        return model

    def memory_of(self, trained: Trained) -> Memory:
        parts = {
            key: card.to_text(None)
            for (method, key), card in self.learned.items()
            if method == trained.model.method
        }
        return Memory(parts, dict(trained.left_out), list(trained.notes))

    def _start_of(self, key: str, twin: str) -> tuple[Scorecard | None, Change]:
        """The card that a part of the loans starts from, and what is to change in it.

        Its ``twin`` was learned with the refused where it is learned without, or the reverse.
        """
        parts = self.memory.parts
        if self.card and (text := parts.get(key) or parts.get(twin)):
            part = model_from_text(text, Place("Scorecard"))
            change = self.change if key in parts else replace(self.change, relearns=True)
            return part if isinstance(part, Scorecard) else None, change
        if not (self.card and self.inherited):
            return None, self.change
        chosen_here = {fold(section.name) for section in self.card.sections} - self.inherited
        return self.card, replace(self.change, offered=self.change.offered | chosen_here, relearns=True)

    def _plainly(
        self, sample: Sample, options: Options, characteristics: Sequence[Characteristic] | None = None
    ) -> tuple[Trained, Inference | None]:
        return super().train(sample, self.scale.given_to(options) if self.scale else options, characteristics)

    def _renewed(
        self, card: Scorecard, change: Change, sample: Sample, options: Options
    ) -> tuple[Trained, Inference | None]:
        items, left_out = changed_characteristics(card, change, sample, options)
        if len(items) <= bool(card.segments):
            return self._plainly(sample, options)
        if not any(item.segment for item in items):  # It had found nothing to tell within any segment.
            sample = replace(sample, segments=())
        if items == list(card.characteristics) and not change.relearns:
            return self._kept(card, change, sample, options, left_out), None
        trained, inference = self._plainly(sample, options, [with_spare_bin(item, sample) for item in items])
        model = trained.model
        assert isinstance(model, Scorecard)
        given = {item.title: item for item in items}
        sections = tuple(without_spare_bin(section, given[section.name]) for section in model.sections)
        # The bins were chosen among the earlier card's candidates, and the VC bound must count those.
        model = replace(model, sections=sections, dimension=max(model.dimension, card.dimension))
        return replace(trained, model=completed(model, sample, options), left_out=left_out), inference

    def _kept(
        self, card: Scorecard, change: Change, sample: Sample, options: Options, left_out: Mapping[str, str]
    ) -> Trained:
        """Nothing is learned. The card gets the policy of the options, and a cut-off within their limits."""
        notes, figures = self.memory.notes, card.record.figures
        if change.has_other_limits:
            scores = card.score(sample.table)
            own = best_cutoff(scores, sample.is_good, sample.stake) if change.had_limits else card.cutoff
            own = figures.get(UNLIMITED, {}).get("cutoff", own)
            cutoff, notes = chosen_cutoff(scores, own, sample, options)
            record = replace(card.record, figures={**figures, UNLIMITED: {"cutoff": own}})
            card = replace(card, cutoff=cutoff, record=record)
        reasons = {fold(name): reason for name, reason in options.reason.items()}
        sections = tuple(
            replace(x, reason=reasons.get(fold(x.name), reasons.get(fold(x.characteristic.name), "")))
            for x in card.sections
        )
        model: Any = completed(replace(card, refer_band=options.refer_band), sample, options)
        return Trained(replace(model, sections=sections), tuple(notes), figures.get("tuned", {}), left_out)


def _not_on(card: Scorecard, sample: Sample) -> Iterator[tuple[Segment | None, Sample]]:
    """Each segment's loans, or all of them, with the predictors that get no points there."""
    for segment in card.segments or (None,):
        loans = loans_of(segment, sample) if segment else sample
        items = (item for item in card.characteristics if item.segment == segment)
        on_card = {fold(name) for item in items for name in (item.name, *item.columns)}
        others = (p for p in loans.predictors if on_card.isdisjoint(map(fold, (p.name, *p.columns))))
        yield segment, replace(loans, predictors=tuple(others))


def _key(sample: Sample, with_rejects: bool) -> str:
    """Tells the parts of one table apart, and the cards of one part with and without segments or the refused."""
    rows = sample.table.row_numbers - sample.table.header_row
    parts = np.concatenate([rows, sample.labels, [bool(sample.segments), with_rejects]]).astype("<i4")
    return hashlib.sha256(parts.tobytes()).hexdigest()[:16]
