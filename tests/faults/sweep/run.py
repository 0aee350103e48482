"""Chooses the cases for one subject, and counts their outcomes."""

from collections import Counter, defaultdict
from itertools import combinations

from faults.sweep.damages import damages_of
from faults.sweep.subjects import LOSES, SERVES
from harness.files import segments

# Damage to one of these kinds of file might hide damage to another.
KINDS = {"epochs", "watermarks", "log", "snapshot"}


class Sweep:
    def __init__(self, subject, random):
        self.subject, self.random = subject, random
        self.counts = defaultdict(Counter)  # The outcomes, by kind of file and kind of damage.
        self.faults = []
        self.groups = defaultdict(list)
        for path in subject.files():
            for damage in damages_of(path, subject.copies, random):
                self.groups[path, damage.kind].append(damage)
        self.newest = segments(subject.logs)[-1]
        assert subject.outcome_of() == SERVES

    def one_file(self, per_group=None):
        """Tries every damage, or `per_group` of each kind for each file."""
        for group in self.groups.values():
            for damage in self.random.sample(group, min(per_group or len(group), len(group))):
                self._try(damage)

    def sample(self, others):
        """Tries one damage of each kind on the newest segment, and `others` on other files."""
        rest = [group for (path, _), group in self.groups.items() if path != self.newest]
        chosen = [group for (path, _), group in self.groups.items() if path == self.newest]
        for group in chosen + self.random.sample(rest, others):
            self._try(self.random.choice(group))

    def two_files(self, max_pairs):
        """Tries pairs of damages, first those in which one max_pairs easily hides the other."""
        groups = [group for group in self.groups.values() if group[0].file_kind in KINDS]
        pairs = [
            (self.random.choice(first), self.random.choice(second))
            for first, second in combinations(groups, 2)
            if first[0].path != second[0].path
        ]
        self.random.shuffle(pairs)
        likely = {self.newest, self.subject.server.data / "watermarks"}
        pairs.sort(key=lambda pair: {damage.path for damage in pair} != likely)
        for pair in pairs[:max_pairs]:
            self._try(*pair, may_lose={damage.path for damage in pair} == likely)

    def _try(self, *damages, may_lose=False):
        try:
            outcome = self.subject.outcome_of(*damages)
            assert may_lose or outcome != LOSES, "the server serves without an acknowledged write"
        except (AssertionError, TimeoutError) as fault:
            outcome = "FAULT"
            case = " and ".join(map(str, damages))
            self.faults.append(f"{case}: {fault}\n{self.subject.server.output()}")
        self.counts[tuple((each.file_kind, each.kind) for each in damages)][outcome] += 1
