"""Who gets the mark for each submission? Where the files leave a doubt, no one does."""

from collections import Counter, defaultdict

from msgspec import Struct

from grader.classroom.gradebooks import Gradebook, Person
from grader.classroom.names import agree, fold, spellings, squash
from grader.errors import UsageError
from grader.intake.filenames import safe_stems
from grader.intake.layouts import Owner
from grader.intake.roster import Student

NO_ROW = "Not entered in the gradebook: no row there is theirs alone."
NO_MEMBERS = (
    "Not entered in the gradebook: its participant {id} is {name}. This may be a team, "
    "but the worksheet has no such Group."
)
MAYBE_GROUP = (
    "Entered for {name}, whose id the files carry under another name. If this is a group, "
    "name its other members with --groups."
)


class Recipient(Struct):
    """One who gets a mark, or a team whose members do."""

    key: str  # names their feedback page
    name: str
    id: str
    student: Student | None = None  # what they handed in
    person: Person | None = None  # their row of the gradebook
    members: list["Recipient"] = []
    team: str = ""  # of a member
    remark: str = ""

    @property
    def marked(self) -> list["Recipient"]:
        return self.members or [self]


class Match(Struct):
    people: list[Person] = []
    team: str = ""
    remark: str = ""


class Matcher:
    def __init__(self, book: Gradebook, owners: list[Owner], *, by_group: bool) -> None:
        self.book, self.by_group = book, by_group
        self.handed_in = {owner.id for owner in owners if owner.system == book.system}
        if book.system == "Moodle" and not any(person.group for person in book.people):
            book.take_groups(group_column(book, owners))
        self.ids: dict[str, list[Person]] = defaultdict(list)
        self.aliases: dict[str, list[Person]] = defaultdict(list)
        self.groups: dict[str, list[Person]] = defaultdict(list)
        for person in book.people:
            self.ids[person.id].append(person)
            for alias in set(map(fold, [person.name, person.id, *person.aliases])):
                self.aliases[alias].append(person)
            if person.group:
                self.groups[fold(person.group)].append(person)

    def __call__(self, owner: Owner) -> Match:
        if owner.system != self.book.system:
            return self.by_alias(owner)
        return self.on_moodle(owner) if owner.system == "Moodle" else self.on_canvas(owner)

    def team(self, name: str) -> Match | None:
        """A file's name has lost the punctuation of the group's."""
        alike = [people for group, people in self.groups.items() if squash(group) == squash(name)]
        if not alike:
            return None
        people = alike[0] if len(alike) == 1 else self.groups.get(fold(name), [])
        return Match(people, name)

    def by_alias(self, owner: Owner) -> Match:
        names = [owner.id, owner.email, owner.name] if owner.email else [owner.label]
        for people in (self.aliases.get(fold(name)) for name in names):
            if people:
                return Match(people if len(people) == 1 else [])
        return self.team(owner.name) or Match()

    def on_moodle(self, owner: Owner) -> Match:
        """A team's number may be some participant's too, so the name must agree."""
        if team := self.team(owner.name):
            return team
        if len(people := self.ids.get(owner.id, [])) != 1:
            return Match()
        if agree(owner.name, people[0].name) or agree(owner.name, people[0].row[0]):
            return Match(people)
        return Match(remark=NO_MEMBERS.format(id=owner.id, name=people[0].name))

    def on_canvas(self, owner: Owner) -> Match:
        """A group's files carry the group's name, and the id of one of its members."""
        if len(people := self.ids.get(owner.id, [])) != 1:
            return Match()
        [person] = people
        members = self.groups.get(fold(person.group), [])
        is_named_so = squash(owner.name) == squash(person.group)
        is_only_one = sum(member.id in self.handed_in for member in members) == 1
        if is_only_one and (self.by_group or is_named_so):
            return Match(members, person.group)
        if agree(owner.name, person.name):
            return Match(people)
        return Match(people, remark=MAYBE_GROUP.format(name=person.name))


def group_column(book: Gradebook, owners: list[Owner]) -> int | None:
    """In a translated worksheet: the column after the names that holds the folders' names."""
    folders = {squash(owner.name) for owner in owners if owner.system == "Moodle"} - {""}
    for column in range(2, book.column):
        if 2 * len(folders & {squash(person.row[column]) for person in book.people}) > len(folders):
            return column
    return None


def recipients_of(
    students: list[Student], book: Gradebook | None, *, by_group: bool = False
) -> list[Recipient]:
    """One for each submission, in order, and then those in the gradebook who have none."""
    everyone = [Recipient(s.key, s.owner.name, s.owner.id, s) for s in students]
    if book is None:
        return everyone
    owners = [student.owner for student in students]
    matches = list(map(Matcher(book, owners, by_group=by_group), owners))
    if not any(match.people or match.remark for match in matches):
        raise UsageError(
            f"No one in this {book.system} gradebook matches a submission, such as "
            f"{owners[0].label!r}, and no group does. Export it from the same course and "
            "assignment."
        )
    claims = Counter(person.id for match in matches for person in match.people)
    for each, match in zip(everyone, matches, strict=True):
        people = [person for person in match.people if claims[person.id] == 1]
        is_contested = match.people and not people
        each.remark = NO_ROW if is_contested else match.remark or ("" if people else NO_ROW)
        if match.team and people:
            each.name, each.id = match.team, ""
            each.members = [
                Recipient("", p.name, p.id, each.student, p, team=match.team) for p in people
            ]
        elif people:
            each.person = people[0]
            if not match.remark:
                each.name, each.id = people[0].name or each.name, each.id or people[0].id
    present = {one.person.id for each in everyone for one in each.marked if one.person}
    everyone += [Recipient("", p.name, p.id, person=p) for p in book.people if p.id not in present]
    name_pages(everyone)
    return everyone


def name_pages(everyone: list[Recipient]) -> None:
    """For those who have no files in their own name."""
    taken = [each.key for each in everyone if each.key]
    others = [one for each in everyone for one in each.marked if not one.key]
    keys = safe_stems([*taken, *(f"{one.name}_{one.id}" for one in others)])
    for one, key in zip(others, keys[len(taken) :], strict=True):
        one.key = key


class Directory:
    """Finds whom an instructor means by a STUDENT name, an id or a full name."""

    def __init__(self, recipients: list[Recipient]) -> None:
        self.known: dict[tuple[str, str], dict[str, Recipient]] = defaultdict(dict)
        for one in (one for each in recipients for one in (each, *each.members)):
            names, ids = [one.name], [one.id]
            if one.person:
                names, ids = [*names, one.person.name], [*ids, one.person.id, *one.person.aliases]
            if one.student and not one.team:
                names, ids = [*names, one.student.owner.name], [*ids, one.student.owner.email]
            entries = [("exact", fold(text)) for text in (one.key, *names, *ids) if text]
            entries += [("loose", spelling) for name in names for spelling in spellings(name)]
            entries += [("loose", text.lstrip("0")) for text in ids if text.isdecimal()]
            for entry in [("key", one.key), *entries]:
                self.known[entry][one.key] = one

    def find(self, who: str) -> Recipient:
        """Raises LookupError, whose text names the cause."""
        # Excel drops the zeros at the start of an id.
        entries = ("key", who), ("exact", fold(who)), ("loose", squash(who))
        found = next((list(self.known[e].values()) for e in entries if e in self.known), [])
        if len(found) == 1:
            return found[0]
        if found:
            choices = " or ".join(repr(one.key) for one in found)
            raise LookupError(f"{who!r} could be {choices}. Write one of these.")
        raise LookupError(f"{who!r} is no one's STUDENT name, id or full name.")
